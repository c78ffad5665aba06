-- One row per given id that is certainly a known one.
select
    given_id,
    min(known_id) as known_id
from {pairs}
where
    is_whole
    and (
        -- A CSV export puts an apostrophe in front of what a spreadsheet would run.
        regexp_replace(given_id, '(^|;)\x27', '\1', 'g') = known_id
        -- A stored id may have a decimal's zeros, or lack those that a workbook shows.
        or regexp_replace(known_id, '\.0+$', '') = given_id
        or ($is_workbook and regexp_replace(given_id, '^[-0]+|-', '', 'g') = known_id)
        -- The spelling has been corrected since.
        or (
            given_id in (from {current_ids})
            and known_id not in (from {current_ids})
        )
    )
group by given_id
qualify row_number() over (partition by min(known_id) order by given_id) = 1
