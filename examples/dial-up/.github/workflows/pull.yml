# Half-way through a migration, with three slips.
name: pull

on: pull_request

jobs:
  get-label-type:
    uses: ./.github/workflows/_runner-determinator.yml
    with:
      check_experiments: arc,lf

  build:
    uses: ./.github/workflows/_linux-build.yml
    needs: get-label-type
    with:
      runner_prefix: ${{ needs.get-label-type.outputs.label-type }}
      build-environment: linux-jammy-py3.10-gcc11
      docker-image-name: ci-image:pytorch-linux-jammy-py3.10-gcc11
      test-matrix: |
        { include: [
          { config: "default", runner: "linux.2xlarge" },
          { config: "slow", runner: "linux.12xlarge" },
        ]}
      use-arc: ${{ needs.get-label-type.outputs.use-arc == 'true' }}
      python-version: "3.10"
      compiler: gcc11

  test:
    uses: ./.github/workflows/_linux-test.yml
    needs:
      - get-label-type
      - build
    with:
      docker-image: ${{ needs.build.outputs.docker-image }}
      test-matrix: ${{ needs.build.outputs.test-matrix }}
      aws-role-to-assume: arn:aws:iam::308535385114:role/gha_workflow_s3_and_ecr_read_only
      use-arc: ${{ needs.get-label-type.outputs.use-arc == 'true' }}
      python-version: "3.10"
      compiler: gcc11
