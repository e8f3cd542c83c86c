-- One row per row of `pairs`: its reply from the records, with that reply's provenance.
with versioned as (
    select *, left(sha256(profile), 16) as profile_version, left(sha256(item), 16) as item_version
    from pairs
),

requests as (
    select
        *,
        left(sha256(to_json([$prompt_version, $model, $revision, profile_version, item_version])::text), 32)
            as request_id
    from versioned
),

recorded as (
    select
        *,
        -- A settled reply came from the model, and is never bought again.
        case
            when status = 'truncated' then max_reply_tokens >= $max_reply_tokens
            else status not in ('http_error', 'timeout', 'connection_error', 'bad_body', 'empty')
        end as settled
    from recorded_llm_replies
    semi join requests using (request_id)
),

best as (
    from recorded
    qualify row_number() over (partition by request_id order by status = 'ok' desc, settled desc, asked_at desc) = 1
)

select
    requests.*,
    best.answer::json as answer,
    coalesce(best.settled, false) as settled,
    coalesce(best.status, 'not_asked') as status,
    coalesce(best.status = 'ok', false) as parsed,
    best.raw_response,
    coalesce(best.retries, 0) as retries,
    $model as model,
    coalesce(best.model_version, $model) as model_version,
    $prompt_version as prompt_version,
    $rubric as rubric,
    best.temperature,
    best.asked_at,
    best.prompt_tokens,
    best.completion_tokens
from requests
left join best using (request_id)
