name: build on either fleet

on:
  workflow_call:
    inputs:
      build-environment: { type: string, required: true }
      docker-image-name: { type: string, required: true }
      ci-docker-hash: { type: string }
      runner_prefix: { type: string }
      runner: { type: string, default: linux.2xlarge }
      test-matrix: { type: string }
      use-arc: { type: boolean }
      python-version: { type: string }
      compiler: { type: string }
      cuda-version: { type: string }
    outputs:
      docker-image:
        value: ${{ jobs.ec2.outputs.docker-image || jobs.osdc.outputs.docker-image }}
      test-matrix:
        value: ${{ jobs.ec2.outputs.test-matrix || jobs.osdc.outputs.test-matrix }}

jobs:
  ec2:
    if: ${{ !inputs.use-arc }}
    runs-on: ${{ inputs.runner_prefix }}${{ inputs.runner }}
    outputs:
      docker-image: ${{ inputs.docker-image-name }}
      test-matrix: ${{ inputs.test-matrix }}
    steps:
      - run: ./build-in-docker.sh

  osdc:
    if: inputs.use-arc
    runs-on: ${{ inputs.runner_prefix }}l-x86iavx512-8-64
    container:
      image: &image ghcr.io/pytorch/${{ inputs.docker-image-name }}${{ inputs.ci-docker-hash && '-' || '' }}${{ inputs.ci-docker-hash }}
    outputs:
      docker-image: *image
      test-matrix: ${{ steps.map.outputs.test-matrix }}
    steps:
      - id: map
        run: python3 .github/scripts/map_ec2_to_arc.py "${{ inputs.test-matrix }}"
      - run: ./build.sh
