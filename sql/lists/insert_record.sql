-- Records a new list, whose use has just been noted.
insert into list_records by name
select
    unnest($fields),
    (select max(used_lists.recorded_at) from used_lists) as recorded_at
