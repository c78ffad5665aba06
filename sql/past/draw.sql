-- One row per labelled row whose draw is low enough that it may be sampled.
select *
from ({rows})
where
    draw <= case is_case
        when true then $case_limit::ubigint
        when false then $control_limit::ubigint
    end
