# For GitHub Actions, in a pack's repository: copy this to .github/workflows/, and release.sh to .github/.
name: pack

on:
  pull_request:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  pack:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # MINDPACK_SOURCE is where you get mindpack from: git+URL@COMMIT, or a wheel's URL.
      - run: pipx install "$MINDPACK_SOURCE"
        env:
          MINDPACK_SOURCE: ${{ vars.MINDPACK_SOURCE }}
      - name: Check
        run: sh .github/release.sh
      - name: Publish
        if: github.ref_type == 'tag'
        run: sh .github/release.sh "$GITHUB_REF_NAME"
        env:
          PACK_KEY: ${{ secrets.PACK_KEY }}
          MINDPACK_TOKEN: ${{ secrets.MINDPACK_TOKEN }}
          MINDPACK_REGISTRY_URL: ${{ vars.MINDPACK_REGISTRY_URL }}
          REGISTRY_ROOT: ${{ vars.REGISTRY_ROOT }}
