on: push
permissions: {contents: read}
jobs:
  line:
    runs-on: l-x86iamx-8-16 # osdc-lint: ignore[missing-runner-prefix]
    container: gcc:14
    steps:
      # osdc-lint: ignore[docker-in-pod, missing-container] with a reason
      - name: The whole step
        run: docker build .
      - run: |
          docker ps # osdc-lint: ignore[docker-in-pod]
      - run: make # osdc-lint: ignore[docker-in-pod]
  # osdc-lint: ignore[unknown-job]
  whole:
    runs-on: ubuntu-latest
    needs: gone
    steps: [{run: make}]
