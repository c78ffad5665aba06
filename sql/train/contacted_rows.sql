-- One row per sampled row and used list that had its entity or person in either arm. With dates,
-- `overlap` is the share of the row's horizon that the list's covers.
with sampled as (
    select
        file_row_number as place,
        entity_id,
        observed_at::date as observed_on,
        is_case,
        -- One person's id may be another entity's.
        unnest(['entity ' || entity_id, 'person ' || person_id]) as person
    from read_parquet($file, hive_partitioning = false)
),

members as (
    select
        list_members.*,
        models.run_id as train_run_id,
        coalesce(
            updates.assumed, budgets.reach * budgets.participation * budgets.efficacy
        ) as assumed,
        lower(lists.person_column) = lower($person::varchar) as has_same_persons,
        coalesce(
            if(has_same_persons, 'person ' || list_members.person_id, null),
            'entity ' || list_members.entity_id
        ) as person
    from list_members
    inner join lists on list_members.study = lists.study and list_members.list_id = lists.list_id
    inner join budgets
        on
            lists.plan_run_id = budgets.run_id
            and lists.campaign = budgets.campaign
            and list_members.intervention = budgets.intervention
    left join effect_updates as updates
        on
            budgets.run_id = updates.run_id
            and budgets.campaign = updates.campaign
            and budgets.intervention = updates.intervention
    inner join runs on lists.scores_run_id = runs.run_id
    inner join models on runs.model_id = models.model_id
    where
        list_members.study = $study
        and list_members.listed_on <= $day
        -- A row's number identifies no one.
        and lists.id_column is not null
)

select
    sampled.place,
    sampled.is_case,
    members.list_id,
    members.campaign,
    members.intervention,
    members.assumed,
    members.risk,
    members.arm = 'contact' as is_contacted,
    coalesce(1 - abs(members.listed_on - sampled.observed_on) / $days, 1) as overlap,
    if(sampled.entity_id = members.entity_id, members.is_case, null) as outcome,
    samples.is_case as was_case,
    runs.source_fingerprint = $fingerprint as is_same_history
from sampled
inner join members on sampled.person = members.person
inner join runs on members.train_run_id = runs.run_id
left join samples
    on
        members.train_run_id = samples.run_id
        and sampled.entity_id = samples.entity_id
        and sampled.observed_on is null
where overlap > 0
order by sampled.place asc, overlap desc, members.listed_on desc, members.list_id asc
