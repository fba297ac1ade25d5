commands:
  - match: npm|pnpm|yarn|bun|deno|jsr|lerna|changeset|rush|cargo|poetry|uv|hatch|flit|pdm|rye|maturin|vsce|ovsx|wasm-pack|lein|swift|briefcase publish
    dry_run: [npm, pnpm, bun, deno, jsr, lerna, cargo, poetry, uv]
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [npm publish, pnpm -r publish]
    passes: [npm pack, npm install publish]
  - match: yarn|dart|flutter|pub|swift|cargo npm|pub|package-registry|workspaces publish
    dry_run: [dart, flutter, pub, cargo]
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
    dry_run: [helm]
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
    dry_run: [mix]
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
    dry_run: [gradle, gradlew]
    unless: [-m]
    except: [gradle|gradlew|sbt ... *mavenlocal|publishlocal*|publishm2|tasks|help]
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [./gradlew build publish]
    passes: [./gradlew publishToMavenLocal]
  - match: semantic-release|release-it|np|publish-module|publish-script
    dry_run: [semantic-release, release-it]
    unless: [-d, --noop, --preview, --version, --print, -WhatIf]
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [semantic-release]
    passes: [semantic-release --dry-run]
  - match: goreleaser|jreleaser|rake|nx release|full-release
    dry_run: [jreleaser, nx]
    unless: [--snapshot, --skip=*publish*, --skip-publish, -d]
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [goreleaser release --clean]
    passes: [goreleaser release --snapshot]
  - match: cargo release
    dry_run: true
    with: [-x|--execute]
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [cargo release patch --execute]
    passes: [cargo release patch]
  - match: npm|pnpm|yarn|cargo|gem|nuget|vsce|mix depr*|yank|hex.retire
    class: publish
    reason: would withdraw or change a released package, on which others may depend.
    stops: [npm deprecate shop old, cargo yank --version 1.0.0]
    passes: [npm view shop]
  - match: npm|pnpm dist-tag|dist-tags|ow|own*|author add|rm|remove
    class: publish
    reason: would withdraw or change a released package, on which others may depend.
    stops: [npm dist-tag add shop@2.0.0 latest, npm author rm dev shop]
    passes: [npm dist-tag ls]
  - match: docker|podman|nerdctl|buildah|finch|docker-compose|crane push
    dry_run: [docker-compose]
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
  - match: gh|glab release create|new|upload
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
  - match: fastlane ... match_nuke|nuke
    class: infrastructure
    reason: would revoke the team's signing certificates and profiles.
    stops: [fastlane match nuke distribution]
    passes: [fastlane match appstore]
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
    dry_run: [firebase, wrangler]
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
    is_task: true
    dry_run: [make, just]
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
  - match: npm pu|pub|publ|publi|publis
    dry_run: true
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [npm pub]
    passes: [npm pub --dry-run]
  - match: npm|pnpm|yarn|vsce unp|unpu|unpub|unpubl|unpubli|unpublis|unpublish
    dry_run: [npm]
    class: publish
    reason: would withdraw a release that others may depend on.
    stops: [npm unp shop@1.0.0]
    passes: [npm unpublish shop@1.0.0 --dry-run]
  - match: docker|podman compose build
    with: [--push]
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [docker compose build --push]
    passes: [docker compose build]
  - match: docker-compose build
    with: [--push]
    class: publish
    reason: would release a package, which cannot be taken back. Rehearse with `--dry-run` where there is one.
    stops: [docker-compose build --push]
    passes: [docker-compose build]
  - match: gcloud alpha|beta app deploy
    unless: [--no-promote]
    class: publish
    reason: would deploy to production.
    stops: [gcloud beta app deploy]
    passes: [gcloud beta app deploy --no-promote]
  - match: git add|stage
    with: [-f|--force]
    unless: [-n]
    class: publish
    reason: would add a file that git was told to ignore, which may hold secrets. Check what is in it first.
    stops: [git add -f conf/local.ini]
    passes: [git add -A]
  - match: gh|glab gist|snippet create|new
    class: publish
    reason: would put files where anyone with the link can read them.
    stops: [gh gist create notes.md]
    passes: [gh gist list]
  - match: gh|glab repo create|new
    with: [--public]
    class: publish
    reason: would make a repository that anyone can read. Make it private first.
    stops: [gh repo create shop --public --source .]
    passes: [gh repo create shop --private]
  - match: gh|glab api
    with: [private=false|visibility=public]
    class: publish
    reason: would make a repository that anyone can read. Make it private first.
    stops: [gh api -X PATCH repos/a/b -F private=false]
    passes: [gh api repos/a/b]
