-- One row per wanted entity and day, with the entity's columns and the features of its events.
select {selected}
from {wanted} as wanted
inner join {stays} as stays
    on
        wanted.risklist_id = stays.risklist_id
        and wanted.as_of >= stays.risklist_enters
        and wanted.as_of < stays.risklist_until{keys_features}
where stays.risklist_shard between $low and $high
order by wanted.place
