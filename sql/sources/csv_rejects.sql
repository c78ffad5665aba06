-- One row per line that could not be read, from the first on.
select
    line,
    column_idx,
    error_type::varchar as error_type,
    csv_line
from reject_errors
where scan_id = (select max(reject_scans.scan_id) from reject_scans)
order by line
