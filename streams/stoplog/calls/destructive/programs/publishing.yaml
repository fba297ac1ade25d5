commands:
  - match: npm|pnpm|yarn|bun|deno|jsr|lerna|changeset|rush|cargo|poetry|uv|hatch|flit|pdm|rye|maturin|vsce|ovsx|wasm-pack|lein|swift|briefcase publish
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [npm publish, pnpm -r publish]
    passes: [npm pack, npm install publish]
  - match: yarn|dart|flutter|pub|swift|cargo npm|pub|package-registry|workspaces publish
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [yarn npm publish]
    passes: [dart pub get]
  - match: yarn workspace|workspaces ... publish
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [yarn workspace ui npm publish]
    passes: [yarn workspace ui build]
  - match: twine|cabal|stack|conan|anaconda|luarocks|snapcraft|hf|huggingface-cli upload
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [twine upload dist/*]
    passes: [twine check dist/*]
  - match: setup ... upload
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [python setup.py sdist upload]
    passes: [python setup.py sdist]
  - match: gem|nuget|choco|helm|oras|buf push|cm-push
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [gem push shop-1.0.gem]
    passes: [gem build shop.gemspec]
  - match: dotnet|pod|ansible-galaxy nuget|trunk|collection push|publish|delete
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [dotnet nuget push a.nupkg]
    passes: [dotnet publish -c Release]
  - match: mix|rebar3 hex.publish|hex
    with: [hex.publish|publish]
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [mix hex.publish]
    passes: [mix hex.info]
  - match: mvn|mvnw|lein ... deploy|deploy:*|release:perform
    unless: [-pl=deploy, -Dmaven.deploy.skip]
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [mvn clean deploy]
    passes: [mvn clean install]
  - match: gradle|gradlew|sbt ... publish*|*:publish*|uploadarchives|jib|ci-release
    unless: [-m]
    except: [gradle|gradlew|sbt ... *mavenlocal|publishlocal*|publishm2|tasks|help]
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [./gradlew build publish]
    passes: [./gradlew publishToMavenLocal]
  - match: semantic-release|release-it|np|publish-module|publish-script
    unless: [-d, --noop, --preview, --version, --print, -WhatIf]
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [semantic-release]
    passes: [semantic-release --dry-run]
  - match: goreleaser|jreleaser|rake|nx release|full-release
    unless: [--snapshot, --skip=*publish*, --skip-publish, -d]
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [goreleaser release --clean]
    passes: [goreleaser release --snapshot]
  - match: cargo release
    with: [-x|--execute]
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [cargo release patch --execute]
    passes: [cargo release patch]
  - match: npm|pnpm|yarn|cargo|gem|nuget|vsce|mix unpublish|deprecate|yank|hex.retire
    class: publish
    reason: would withdraw or change a released package, on which others may depend.
    stops: [npm unpublish shop@1.0.0, cargo yank --version 1.0.0]
    passes: [npm view shop]
  - match: npm|pnpm dist-tag|owner add|rm
    class: publish
    reason: would withdraw or change a released package, on which others may depend.
    stops: [npm dist-tag add shop@2.0.0 latest]
    passes: [npm dist-tag ls]
  - match: docker|podman|nerdctl|buildah|finch|docker-compose|crane push
    unless: ['localhost:*|localhost/*|127.0.0.1:*']
    class: publish
    reason: would publish or replace an image in a registry, where others may pull it.
    stops: ['docker push acme/shop:1.0']
    passes: ['docker push localhost:5000/shop']
  - match: docker|podman image|manifest|compose push
    class: publish
    reason: would publish or replace an image in a registry, where others may pull it.
    stops: [docker compose push]
    passes: [docker compose pull]
  - match: docker|podman|depot build|buildx|bake
    with: [--push|--output=*push=true*|--output=type=registry*]
    class: publish
    reason: would publish or replace an image in a registry, where others may pull it.
    stops: [docker buildx build --push -t acme/shop .]
    passes: [docker buildx build --load .]
  - match: crane|skopeo delete
    class: publish
    reason: would publish or replace an image in a registry, where others may pull it.
    stops: ['crane delete acme/shop:1.0']
    passes: ['skopeo inspect docker://acme/shop']
  - match: gh|glab release create|upload
    unless: [--draft, -d]
    class: publish
    reason: would publish a release that others can download.
    stops: [gh release create v1.0]
    passes: [gh release create v1.0 --draft]
  - match: gh release edit
    with: [--draft=false]
    class: publish
    reason: would publish a release that others can download.
    stops: [gh release edit v1.0 --draft=false]
    passes: [gh release view]
  - match: fastlane ... deliver|supply|release|upload_to_*|pilot
    class: publish
    reason: would publish a release that others can download.
    stops: [fastlane ios release]
    passes: [fastlane ios test]
  - match: eas submit|update
    class: publish
    reason: would publish a release that others can download.
    stops: [eas submit -p ios]
    passes: ['eas build:list']
  - match: gh|glab|tea pr|mr merge|accept
    unless: [--disable-auto]
    class: publish
    reason: would merge a pull request into a shared branch. Leave that to its reviewers.
    stops: [gh pr merge 12 --squash]
    passes: [gh pr view 12]
  - match: az repos pr update|create
    with: [--status=completed|--auto-complete=true]
    class: publish
    reason: would merge a pull request into a shared branch. Leave that to its reviewers.
    stops: [az repos pr update --id 1 --status completed]
    passes: [az repos pr show --id 1]
  - match: gh|glab api */pulls/*/merge|*/merge_requests/*/merge
    with: [-X=put|--method=put]
    class: publish
    reason: would merge a pull request into a shared branch. Leave that to its reviewers.
    stops: [gh api -X PUT repos/a/b/pulls/1/merge]
    passes: [gh api repos/a/b/pulls/1/merge]
  - match: vercel|vc|netlify|ntl
    with: [--prod|--production|--target=production]
    except: [vercel|vc|netlify|ntl build|ls|list|pull|env|logs|inspect]
    class: publish
    reason: would deploy to what users see. Try a preview or a staging environment first.
    stops: [vercel --prod, netlify deploy --prod]
    passes: [netlify deploy, vercel build --prod]
  - match: vercel|vc promote|rollback
    class: publish
    reason: would deploy to what users see. Try a preview or a staging environment first.
    stops: [vercel promote shop-abc]
    passes: [vercel deploy]
  - match: fly|flyctl|firebase|wrangler|kamal deploy|publish
    unless: [--build-only, --env=staging|--env=dev*|--env=preview|-e=staging|*staging*]
    class: publish
    reason: would deploy to what users see. Try a preview or a staging environment first.
    stops: [fly deploy]
    passes: [wrangler deploy --env staging]
  - match: serverless|sls|sst deploy
    with: [--stage=prod*|-s=prod*]
    class: publish
    reason: would deploy to what users see. Try a preview or a staging environment first.
    stops: [sls deploy --stage prod]
    passes: [sls deploy --stage dev]
  - match: npm|pnpm|yarn|bun|make|just|task ... deploy:prod*|deploy-prod*|deploy_prod*
    unless: [-n]
    class: publish
    reason: would deploy to what users see. Try a preview or a staging environment first.
    stops: ['npm run deploy:prod']
    passes: ['npm run deploy:staging']
  - match: cap production deploy
    class: publish
    reason: would deploy to what users see. Try a preview or a staging environment first.
    stops: [cap production deploy]
    passes: [cap staging deploy]
  - match: gcloud app deploy
    unless: [--no-promote]
    class: publish
    reason: would deploy to what users see. Try a preview or a staging environment first.
    stops: [gcloud app deploy]
    passes: [gcloud app deploy --no-promote]
  - match: mkdocs gh-deploy
    class: publish
    reason: would deploy to what users see. Try a preview or a staging environment first.
    stops: [mkdocs gh-deploy]
    passes: [mkdocs build]
