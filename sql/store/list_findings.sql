-- One row per used list of a study, in the order of use, with its latest results, and the mean
-- risk of everyone who was scored for it.
select
    lists.*,
    list_results.* exclude (
        run_id, list_id, known_people, events, unknown_people, gone_people, counted_from
    ),
    (
        select max(strata.precision / strata.lift)
        from lift_strata as strata
        where strata.run_id = lists.scores_run_id and strata.lift > 0
    ) as mean_risk
from lists
left join list_results
    on lists.outcomes_run_id = list_results.run_id and lists.list_id = list_results.list_id
where lists.study = $study
order by lists.list_id[2:]::integer
