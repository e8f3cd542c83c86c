-- One row per title known at the cutoff and stored neighbour.
select own.series, rank::integer as rank, other.series as similar_series, score, {bases}[basis_code + 1] as basis
from neighbour_rows
join neighbour_titles as own using (title_code)
join neighbour_titles as other on other.title_code = similar_code
