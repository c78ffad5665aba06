-- One row per id that several rows have, and whether those rows are wholly equal.
select
    id,
    count(*) as copies,
    min(place) as first_place,
    min(content) = max(content) as is_one_row
from {rows}
group by id
having count(*) > 1
