-- One row per different cell of a column.
select
    {place} as place,
    -- No number or date is longer, and whole notes would fill the memory.
    if(strlen({cell}) > 200, left({cell}, 200), {cell}) as cell,
    sum({rows})::bigint as row_count
from {source}
group by all
