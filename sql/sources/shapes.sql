-- One row per column, and shape that its text takes. Most tests are tried only where a quicker one
-- leaves doubt.
with bared as (
    select
        *,
        {stripped} as stripped,
        regexp_matches(stripped, '[^\d.,+-]|-$')
        and regexp_full_match(stripped, $dressed_number) as is_dressed,
        if(is_dressed, {undressed}, stripped) as bare
    from {cells}
    where cell is not null
),

shaped as (
    select
        place,
        case
            when strlen(cell) <= 4 and list_contains($marks, lower(cell)) then 'mark'
            when {is_formatted} then 'formatted_date'
            when regexp_full_match(bare, '-?\d+\.(\d\d?|\d{4,})') then 'point'
            when regexp_full_match(bare, '0\d{2,}') then 'padded'
            when regexp_full_match(bare, '[+-]?\d+') then 'whole'
            when regexp_full_match(bare, '[+-]?[1-9]\d{0,2}\.\d\d\d') then 'point_or_thousands'
            when regexp_full_match(bare, '(?i)[+-]?(\d+\.\d*|\.\d+)(e[+-]?\d+)?') then 'point'
            when regexp_full_match(bare, '[+-]?[1-9]\d{0,2},\d\d\d') then 'comma_or_thousands'
            when regexp_full_match(bare, '(?i)[+-]?\d*,\d+(e[+-]?\d+)?') then 'comma'
            when regexp_full_match(bare, '(?i)[+-]?(\d+e[+-]?\d+|inf|infinity)') then 'exponent'
            when regexp_full_match(bare, '[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d\d\d(\.\d+)?')
                then 'grouped_point'
            when regexp_full_match(bare, '[+-]?[1-9]\d{0,2}(\.\d\d\d)+(,\d+)?') then 'grouped_comma'
            when regexp_matches(cell, '^\d\d\d\d[-/]\d\d?[-/]\d\d?($|[ T])') then 'iso_date'
            when regexp_full_match({without_zone}, $written_date) then 'written_date'
            when regexp_full_match(cell, $dressed_number) then 'dressed'
            when lower(cell) in ('true', 'false') then 'boolean'
            else 'text'
        end as shape,
        if(is_dressed, regexp_extract(stripped, $currency), null) as currency,
        sum(row_count) as row_count,
        count(*) as distinct_count,
        max((row_count, cell)) as commonest
    from bared
    group by all
)

select
    place,
    shape,
    sum(row_count)::bigint as row_count,
    sum(distinct_count)::bigint as distinct_count,
    max(commonest)[2] as example,
    string_agg(currency, '') as currencies
from shaped
group by place, shape
