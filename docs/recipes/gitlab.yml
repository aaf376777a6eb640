# .gitlab-ci.yml
# For runners that have cltape in PATH, each tagged with its GPU's vendor.
stages: [replay, merge]

replay:
  stage: replay
  parallel:
    matrix:
      - GPU: [nvidia, amd]
        SHARD: ["1", "2", "3", "4"]
  tags: [$GPU]
  script:
    # Status 125, for a shard in which nothing could be replayed, is left to merge.
    - cltape suite traces --on "$GPU" --shard "$SHARD/4" --run "$CI_PIPELINE_ID" --db "shard-$GPU-$SHARD.db" || [ $? = 125 ]
  artifacts:
    when: always
    paths: [shard-*.db]

merge:
  stage: merge
  when: always
  script:
    - cltape merge shard-*.db -o results.db --junit junit.xml --html matrix.html
  artifacts:
    when: always
    paths: [results.db, matrix.html]
    reports:
      junit: junit.xml
