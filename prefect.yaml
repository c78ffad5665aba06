# Scheduled deployments of one study. docs/scheduling.md has the steps.
#
#   RISKLIST_STUDY=/absolute/path/study.toml prefect --no-prompt deploy --all

name: risklist

# The flows are imported from the installed package, so there is no code to build or fetch.
build: []
push: []
pull: []

definitions:
  every_deployment: &every_deployment
    parameters:
      # Absolute, since a worker starts each run in a temporary folder.
      study: "{{ $RISKLIST_STUDY }}"
    work_pool:
      name: local
    # A run that is due while the last is still going is skipped, so that none pile up.
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW

deployments:
  - <<: *every_deployment
    name: monthly
    description: Train on the study's history, and promote the model if it earns it.
    entrypoint: risklist.flows.training.train
    schedules:
      - cron: "0 0 1 * *"
        timezone: UTC

  - <<: *every_deployment
    name: nightly
    description: Score the population with the champion, and plan each campaign.
    entrypoint: risklist.flows.pipeline.refresh
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC
