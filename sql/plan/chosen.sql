-- One row per listed entity, from the places in the pool that were chosen.
select
    $campaign as campaign,
    pool.entity_id,
    pool.person_id,
    chosen.rank,
    pool.risk,
    ($names::varchar[])[chosen.option + 1] as intervention,
    if(pool.is_control, 'control', 'contact') as arm,
    chosen.effect
from {pool} as pool
inner join {chosen} as chosen on pool.file_row_number = chosen.place
order by chosen.rank
