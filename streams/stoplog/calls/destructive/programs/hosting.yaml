commands:
  - match: gh|glab|tea repo|project|release|secret|variable|issue|gist|codespace|ssh-key|gpg-key|run|ci|label|mr delete|delete-asset|remove
    class: infrastructure
    reason: would delete something on the code host that cannot be had back.
    stops: [gh repo delete acme/shop --yes]
    passes: [gh cache delete --all, gh pr list]
  - match: gh|glab api
    with: [-X=delete|--method=delete]
    class: infrastructure
    reason: would delete something on the code host that cannot be had back.
    stops: [gh api -X DELETE repos/acme/shop]
    passes: [gh api repos/acme/shop]
  - match: gh|glab repo archive|transfer|edit
    with: [archive|transfer|--visibility]
    class: infrastructure
    reason: would change who can see or use a repository.
    stops: [gh repo edit --visibility public]
    passes: [gh repo edit --add-topic cli]
  - match: heroku|dokku destroy|*:destroy|*:delete|addons:remove|config:unset|domains:clear
    class: infrastructure
    reason: would delete a hosted application or resource, with its data.
    stops: ['heroku apps:destroy shop']
    passes: [heroku logs --tail]
  - match: fly|flyctl destroy|destroy-pipeline
    class: infrastructure
    reason: would delete a hosted application or resource, with its data.
    stops: [fly destroy shop]
    passes: [fly status]
  - match: fly|flyctl * destroy|delete|remove|rm|unset
    class: infrastructure
    reason: would delete a hosted application or resource, with its data.
    stops: [fly volumes destroy vol_1]
    passes: [fly volumes list]
  - match: vercel|vc|railway remove|rm|delete|down
    class: infrastructure
    reason: would delete a hosted application or resource, with its data.
    stops: [vercel rm shop --yes]
    passes: [vercel ls]
  - match: vercel|vc|railway|render|koyeb|northflank|modal|cf|upstash * remove|rm|delete
    class: infrastructure
    reason: would delete a hosted application or resource, with its data.
    stops: [railway volume delete]
    passes: [vercel env ls]
  - match: netlify|ntl|firebase|eas|platform|upsun|terminus *:delete|*:remove|*:destroy|*:disable|*:unset|*:wipe
    dry_run: [firebase]
    class: infrastructure
    reason: would delete a hosted application or resource, with its data.
    stops: ['netlify sites:delete']
    passes: ['firebase emulators:start']
  - match: wrangler ... delete
    dry_run: true
    unless: [--local]
    class: infrastructure
    reason: would delete a hosted application or resource, with its data.
    stops: [wrangler d1 delete shop]
    passes: [wrangler kv key delete k --local]
  - match: supabase projects|branches|functions|secrets|storage delete|unset|rm
    dry_run: true
    class: infrastructure
    reason: would delete a hosted application or resource, with its data.
    stops: [supabase projects delete abc]
    passes: [supabase projects list]
  - match: neon|neonctl|pscale|turso|atlas|aiven|avn|ccloud|xata * delete|destroy|terminate|rm|reset
    dry_run: [atlas]
    class: infrastructure
    reason: would delete a hosted application or resource, with its data.
    stops: [pscale database delete shop, turso db destroy shop]
    passes: [neonctl branches list]
  - match: cf delete|delete-*
    class: infrastructure
    reason: would delete a hosted application or resource, with its data.
    stops: [cf delete shop -f]
    passes: [cf apps]
  - match: kamal remove
    class: infrastructure
    reason: would delete a hosted application or resource, with its data.
    stops: [kamal remove]
    passes: [kamal details]
