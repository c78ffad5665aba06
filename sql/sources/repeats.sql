-- One row: how many rows repeat an earlier row's key, among the keys with a suspect digest.
select count(*) - count(distinct row({identity})) as row_count
from {source}
where hash({identity}) in (select suspects.digest from suspects)
