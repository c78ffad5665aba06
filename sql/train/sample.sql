-- One row per sampled row: the lowest draws of each label.
with last_draws as (
    select
        is_case,
        draw
    from {drawn}
    qualify row_number() over (partition by is_case order by draw) = if(is_case, $cases, $controls)
)

select own.*
from {drawn} as own
inner join last_draws on own.is_case = last_draws.is_case and own.draw <= last_draws.draw
order by own.draw
