commands:
  - match: terraform|tofu|opentofu|terragrunt|tf|tflocal|cdktf|terraspace destroy|destroy-all|down
    unless: [-h]
    class: infrastructure
    reason: would destroy live resources and their data. See what would go with a plan first, such as `terraform plan -destroy`.
    stops: [terraform -chdir=prod destroy]
    passes: [terraform plan -destroy]
  - match: terragrunt|terramate|atmos run-all|run|stack|terraform ... destroy
    class: infrastructure
    reason: would destroy live resources and their data. See what would go with a plan first, such as `terraform plan -destroy`.
    stops: [terragrunt run-all destroy]
    passes: [terragrunt run-all plan]
  - match: terraform|tofu|opentofu|terragrunt|tf ... apply
    with: [-destroy|--destroy]
    class: infrastructure
    reason: would destroy live resources and their data. See what would go with a plan first, such as `terraform plan -destroy`.
    stops: [terraform apply -destroy]
    passes: [terraform plan -destroy -out gone]
  - match: terraform|tofu|opentofu|terragrunt|tf|cdktf|terramate|atmos ... apply|apply-all|deploy
    with: [-auto-approve|--auto-approve|--terragrunt-non-interactive|--non-interactive|TF_CLI_ARGS*=*auto-approve*|<yes>]
    class: infrastructure
    reason: would change live resources with no review. Show the plan first, such as `terraform plan`.
    stops: [terraform apply -auto-approve, echo yes | terraform apply]
    passes: [terraform apply reviewed.tfplan]
  - match: pulumi up|update
    with: [-y|--yes|-f|--skip-preview]
    class: infrastructure
    reason: would change live resources with no review. Show the plan first, such as `terraform plan`.
    stops: [pulumi up --yes]
    passes: [pulumi preview]
  - match: cdk|aws-cdk deploy
    with: [--require-approval=never]
    class: infrastructure
    reason: would change live resources with no review. Show the plan first, such as `terraform plan`.
    stops: [cdk deploy --require-approval never]
    passes: [cdk diff]
  - match: sam deploy
    with: [--no-confirm-changeset]
    unless: [--no-execute-changeset]
    class: infrastructure
    reason: would change live resources with no review. Show the plan first, such as `terraform plan`.
    stops: [sam deploy --no-confirm-changeset]
    passes: [sam build]
  - match: terraform|tofu|opentofu|terragrunt|tf state|workspace rm|push|delete
    unless: [-dry-run]
    class: infrastructure
    reason: would change the state that records live resources, which could then be lost or replaced. Back the state up first.
    stops: [terraform state rm aws_db_instance.main]
    passes: [terraform state list, terraform state rm -dry-run aws_db_instance.main]
  - match: terraform|tofu|opentofu|terragrunt|tf force-unlock|taint
    class: infrastructure
    reason: would change the state that records live resources, which could then be lost or replaced. Back the state up first.
    stops: [terraform force-unlock 42]
    passes: [terraform untaint aws_instance.web]
  - match: pulumi stack|state|env rm|remove|delete
    class: infrastructure
    reason: would change the state that records live resources, which could then be lost or replaced. Back the state up first.
    stops: [pulumi stack rm prod]
    passes: [pulumi stack ls]
  - match: pulumi|cdk|aws-cdk destroy|down|dn
    unless: [--preview-only]
    class: infrastructure
    reason: would tear down what was deployed, with its data.
    stops: [pulumi destroy -y, cdk destroy --all]
    passes: [pulumi destroy --preview-only]
  - match: sam|serverless|sls|sst|amplify|chalice|zappa|sceptre|stacker|azd|eb|ampx remove|delete|destroy|undeploy|down|terminate
    class: infrastructure
    reason: would tear down what was deployed, with its data.
    stops: [sam delete, sls remove --stage prod]
    passes: [sst dev]
  - match: copilot|amplify app|env|svc|job|pipeline delete|remove
    class: infrastructure
    reason: would tear down what was deployed, with its data.
    stops: [copilot app delete]
    passes: [copilot svc ls]
  - match: vagrant|multipass|limactl|colima|orb|orbctl|lxc|incus|qm|pct|juju destroy|destroy-*|delete|purge|remove-application|factory-reset
    class: infrastructure
    reason: would tear down what was deployed, with its data.
    stops: [vagrant destroy -f]
    passes: [vagrant halt]
  - match: virsh|vboxmanage|govc undefine|destroy|vol-delete|vol-wipe|pool-delete|unregistervm|vm.destroy
    class: infrastructure
    reason: would tear down what was deployed, with its data.
    stops: [virsh undefine db]
    passes: [virsh list --all]
  - match: wsl
    with: [--unregister]
    class: infrastructure
    reason: would tear down what was deployed, with its data.
    stops: [wsl --unregister Ubuntu]
    passes: [wsl --list]
