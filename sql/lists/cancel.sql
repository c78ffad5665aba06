-- Marks one list as not worked.
update list_records set cancelled_at = coalesce(cancelled_at, now()::timestamp)
where study = $study and list_id = $list_id
