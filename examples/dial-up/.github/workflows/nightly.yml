# Meant to run on OSDC always, but the test was forgotten.
name: nightly

on:
  schedule:
    - cron: 0 3 * * *

jobs:
  get-label-type:
    uses: ./.github/workflows/_runner-determinator.yml

  build:
    uses: ./.github/workflows/_linux-build.yml
    needs: get-label-type
    with:
      runner_prefix: mt-
      build-environment: linux-jammy-cuda13.0-py3.12-gcc11
      docker-image-name: ci-image:pytorch-linux-jammy-cuda13.0-py3.12-gcc11
      ci-docker-hash: ${{ needs.get-label-type.outputs.ci-docker-hash }}
      test-matrix: |
        { include: [{ config: "default", runner: "linux.g5.4xlarge.nvidia.gpu" }] }
      use-arc: true
      python-version: "3.12"
      compiler: gcc11
      cuda-version: "13.0"

  test:
    uses: ./.github/workflows/_linux-test.yml
    needs: build
    with:
      docker-image: ${{ needs.build.outputs.docker-image }}
      test-matrix: ${{ needs.build.outputs.test-matrix }}
      python-version: "3.12"
      compiler: gcc11
      cuda-version: "13.0"
