# Scheduled deployments of a study. docs/tasks/scheduling.md has the steps.
#
#   RISKLIST_STUDY=/absolute/path/study.toml prefect --no-prompt deploy --all
#
# Run that once for each study. The first gets the plain names, and the others a suffix.

name: risklist

# The flows are imported from the installed package, so there is no code to build or fetch.
build:
  - risklist.flows.deploying.describe_study:
      id: study
      path: "{{ $RISKLIST_STUDY }}"
push: []
pull: []

definitions:
  every_deployment: &every_deployment
    parameters:
      study: "{{ study.path }}"
    work_pool:
      name: local
    tags: [risklist, "{{ study.name }}"]
    # No concurrency_limit: a server that restarts during a run never frees its slot. The flows
    # themselves skip a run that falls due while the last is still going.

deployments:
  - <<: *every_deployment
    name: "monthly{{ study.suffix }}"
    description: Train on the study's history, and promote the model if it earns it.
    entrypoint: risklist.flows.training.train
    schedules:
      - cron: "0 0 1 * *"
        timezone: UTC

  - <<: *every_deployment
    name: "nightly{{ study.suffix }}"
    description: Score the population with the champion, and plan each campaign.
    entrypoint: risklist.flows.pipeline.refresh
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC
