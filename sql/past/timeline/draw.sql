-- One row per entity and day whose draw is low enough that it may be sampled.
select
    * exclude (risklist_digest),
    hash(xor(hash(risklist_digest, as_of), hash($seed::ubigint))) as draw
from ({labelled})
where draw <= if(is_case, $case_limit::ubigint, $control_limit::ubigint)
