-- One row per study: the promotion of its champion.
create or replace view latest_promotions as
select *
from risklist.promotions
qualify row_number() over (partition by study order by promoted_at desc) = 1
