"""Made-up readers, for a project that has no profiles of its own."""

import pyarrow as pa

# A job decides the skills, so that a profile hangs together. Faker's own jobs come with none.
SKILLS_BY_JOB = {
    "nurse": ("health care", "medicine", "mental health"),
    "doctor": ("health care", "medicine", "science"),
    "teacher": ("education", "history", "literature"),
    "accountant": ("finance", "taxes", "business"),
    "economist": ("economics", "finance", "politics"),
    "software developer": ("technology", "cyber security", "business"),
    "engineer": ("energy", "transport", "technology"),
    "biologist": ("science", "wildlife", "climate change"),
    "lawyer": ("law", "crime", "human rights"),
    "diplomat": ("foreign affairs", "politics", "human rights"),
    "army officer": ("military", "foreign affairs", "history"),
    "shop manager": ("business", "retail", "finance"),
}
HOBBIES = (
    *("football", "rugby", "cricket", "tennis", "golf", "motor racing"),
    *("music", "films", "television", "art", "fashion", "video games", "cooking", "travel"),
)
SUMMARIES = (
    "An experienced {job} with a background in {skill}, who enjoys {hobbies}.",
    "This {job} works mostly on {skill}, and spends free time on {hobbies}.",
    "A keen {job} who follows {skill} closely and loves {hobbies}.",
)


def generate_profiles(count: int) -> pa.Table:
    """Return `user_id` and `profile`. Each is seeded by its ID, so a larger count keeps the earlier ones."""
    from faker import Faker

    fake = Faker()

    def profile(user_id: str) -> str:
        fake.seed_instance(user_id)
        job = fake.random_element(tuple(SKILLS_BY_JOB))
        skills = fake.random_sample(SKILLS_BY_JOB[job], length=2)
        hobbies = fake.random_sample(HOBBIES, length=2)
        summary = fake.random_element(SUMMARIES).format(
            job=job, skill=skills[0], hobbies=" and ".join(hobbies)
        )
        return f"job: {job}\nskills: {', '.join(skills)}\nhobbies: {', '.join(hobbies)}\nsummary: {summary}"

    user_ids = [f"reader-{number:04d}" for number in range(1, count + 1)]
    return pa.table({"user_id": user_ids, "profile": [profile(user_id) for user_id in user_ids]})
