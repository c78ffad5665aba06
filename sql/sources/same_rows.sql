-- One row per row whose cells are those of a wanted row, in the rows' own order.
select *
from {rows}
where row({cells}) in (select row({names}) from {wanted})
order by risklist_part, risklist_position
