-- One row per person on a list. Any dialect.
insert into {target} ({theirs})
select {ours} from {new_rows}
where {our_list} = {list_id}
