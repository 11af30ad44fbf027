# Still on EC2, and sound: something for `migrate` to move.
name: weekly

on:
  schedule:
    - cron: 0 3 * * 0

jobs:
  build:
    uses: ./.github/workflows/_linux-build.yml
    with:
      build-environment: linux-jammy-py3.12-clang18
      docker-image-name: ci-image:pytorch-linux-jammy-py3.12-clang18
      test-matrix: |
        { include: [{ config: "default", runner: "linux.4xlarge" }] }

  test:
    uses: ./.github/workflows/_linux-test.yml
    needs: build
    with:
      docker-image: ${{ needs.build.outputs.docker-image }}
      test-matrix: ${{ needs.build.outputs.test-matrix }}
