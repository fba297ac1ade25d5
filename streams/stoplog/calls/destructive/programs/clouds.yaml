commands:
  - match: aws * delete*|terminate*|purge*|batch-delete*|admin-delete*|deregister*|remove-*|schedule-key-deletion|disable-key|close-account|release-address
    dry_run: true
    unless: [--generate-cli-skeleton]
    except: [aws sqs delete-message*, aws * delete-tags|remove-tags*|delete-change-set, aws configure|help]
    class: infrastructure
    reason: would delete cloud resources, with any data in them. Describe or list them first.
    stops: [aws --region eu-west-1 rds delete-db-instance --db-instance-identifier main]
    passes: [aws rds delete-db-instance help, aws lambda invoke --function-name delete-user out.json]
  - match: gcloud ... delete|destroy|purge|rm
    except: [gcloud config|components|help|topic, gcloud ... ssh]
    class: infrastructure
    reason: would delete cloud resources, with any data in them. Describe or list them first.
    stops: [gcloud projects delete shop-prod --quiet, 'gcloud storage rm -r gs://logs']
    passes: [gcloud config configurations delete old, gcloud compute instances list]
  - match: az ... delete|delete-*|purge|remove
    except: [az extension|config|find|alias]
    class: infrastructure
    reason: would delete cloud resources, with any data in them. Describe or list them first.
    stops: [az group delete -n prod --yes]
    passes: [az extension remove -n ml]
  - match: az deployment ... create
    with: [--mode=complete]
    class: infrastructure
    reason: would delete cloud resources, with any data in them. Describe or list them first.
    stops: [az deployment group create -g prod --mode Complete]
    passes: [az deployment group what-if -g prod]
  - match: oci|doctl|hcloud|linode-cli|linode|vultr-cli|scw|civo|openstack|ibmcloud|exo|yc|upctl|aliyun|ovhcloud|databricks|nova|cinder ... delete|delete*|*-delete|destroy|terminate|rm|remove|rebuild
    except: [doctl|hcloud|scw|yc|ibmcloud|exo auth|context|config|plugin]
    class: infrastructure
    reason: would delete cloud resources, with any data in them. Describe or list them first.
    stops: [doctl compute droplet delete 42, hcloud server delete db]
    passes: [hcloud context delete old]
  - match: remove-azresourcegroup|remove-azresource|remove-azvm|remove-azdisk|remove-azstorageaccount|remove-azstoragecontainer|remove-azstorageblob|remove-azsqldatabase|remove-azsqlserver|remove-azkeyvault|remove-azkeyvaultsecret|remove-azakscluster|remove-azwebapp|remove-s3bucket|remove-s3object|remove-ec2instance|remove-ec2volume|remove-rdsdbinstance|remove-ddbtable|remove-cfnstack|remove-secsecret|remove-vm
    unless: [-WhatIf]
    class: infrastructure
    reason: would delete cloud resources, with any data in them. Describe or list them first.
    stops: [Remove-AzResourceGroup -Name prod -Force]
    passes: [Remove-AzResourceGroup -Name prod -WhatIf]
  - match: aws-nuke|cloud-nuke
    with: [--no-dry-run|aws|gcp]
    class: infrastructure
    reason: would delete cloud resources, with any data in them. Describe or list them first.
    stops: [aws-nuke run --no-dry-run]
    passes: [aws-nuke run]
  - match: aws ec2|rds stop-instances|reboot-instances|stop-db-*|reboot-db-*
    dry_run: true
    class: infrastructure
    reason: would shut down a machine or a database that others may be using.
    stops: [aws ec2 stop-instances --instance-ids i-1]
    passes: [aws ec2 describe-instances]
  - match: gcloud compute instances stop|reset
    class: infrastructure
    reason: would shut down a machine or a database that others may be using.
    stops: [gcloud compute instances stop db]
    passes: [gcloud compute instances list]
  - match: az vm|aks stop|deallocate
    class: infrastructure
    reason: would shut down a machine or a database that others may be using.
    stops: [az vm deallocate -n db]
    passes: [az vm list]
  - match: aws s3 rm|rb
    dry_run: true
    class: infrastructure
    reason: would delete stored objects, which may have no other copy. List them first.
    stops: ['aws s3 rb s3://backups --force']
    passes: ['aws s3 rm s3://logs --recursive --dryrun']
  - match: aws s3 sync
    dry_run: true
    with: [--delete]
    class: infrastructure
    reason: would delete stored objects, which may have no other copy. List them first.
    stops: ['aws s3 sync . s3://site --delete']
    passes: ['aws s3 sync . s3://site']
  - match: gcloud storage rsync
    dry_run: true
    with: [--delete-unmatched-destination-objects]
    class: infrastructure
    reason: would delete stored objects, which may have no other copy. List them first.
    stops: ['gcloud storage rsync . gs://site --delete-unmatched-destination-objects']
    passes: ['gcloud storage rsync . gs://site']
  - match: gsutil|s3cmd|s4cmd|s5cmd|mc|mcli|azcopy|b2|ossutil rm|rb|del|remove|delete-*
    dry_run: [gsutil, s3cmd, s5cmd, mc, mcli, azcopy, b2]
    unless: [--fake]
    class: infrastructure
    reason: would delete stored objects, which may have no other copy. List them first.
    stops: ['gsutil -m rm -r gs://logs']
    passes: [mc alias remove old]
  - match: gsutil rsync
    dry_run: true
    with: [-d]
    unless: [-n]
    class: infrastructure
    reason: would delete stored objects, which may have no other copy. List them first.
    stops: ['gsutil rsync -d -r . gs://site']
    passes: ['gsutil rsync -r . gs://site']
  - match: s3cmd|s5cmd|mc|mcli|azcopy|b2 sync|mirror
    dry_run: true
    with: [--delete|--delete-removed|--remove|--delete-destination]
    class: infrastructure
    reason: would delete stored objects, which may have no other copy. List them first.
    stops: [mc mirror --remove . store/site]
    passes: ['s3cmd sync . s3://site']
  - match: rclone delete|deletefile|purge|sync|cleanup
    dry_run: true
    unless: [-n]
    class: infrastructure
    reason: would delete stored objects, which may have no other copy. List them first.
    stops: ['rclone sync . remote:photos']
    passes: ['rclone copy . remote:photos']
  - match: restic|rustic|borg|borgmatic|duplicity|pgbackrest|wal-g forget|prune|delete|rdelete|repo-delete|remove-*|expire|stanza-delete
    dry_run: [restic, rustic, borg, borgmatic, pgbackrest]
    unless: [-n]
    class: infrastructure
    reason: would delete backups. Rehearse with `--dry-run` first.
    stops: [restic -r /backups forget --keep-last 1 --prune]
    passes: [restic snapshots]
  - match: vault|bao|bw|sops|chamber delete
    class: infrastructure
    reason: would delete secrets or keys, which may have no other copy.
    stops: [vault delete secret/app]
    passes: [vault read secret/app]
  - match: vault|bao|op|doppler|infisical|bws|consul kv|secrets|secret|auth|policy|item|vault|document|projects|configs|namespace delete|destroy|disable|rm
    class: infrastructure
    reason: would delete secrets or keys, which may have no other copy.
    stops: [vault kv destroy -versions=1 secret/app]
    passes: [vault kv get secret/app]
  - match: vault|bao kv|operator|lease metadata|seal|revoke
    with: [delete|seal|-prefix]
    class: infrastructure
    reason: would delete secrets or keys, which may have no other copy.
    stops: [vault kv metadata delete secret/app]
    passes: [vault kv metadata get secret/app]
  - match: pass|gopass rm|remove|delete
    class: infrastructure
    reason: would delete secrets or keys, which may have no other copy.
    stops: [pass rm -r work]
    passes: [pass ls]
  - match: gpg|gpg2
    with: [--delete-secret-keys|--delete-secret-key|--delete-secret-and-public-key]
    class: infrastructure
    reason: would delete secrets or keys, which may have no other copy.
    stops: [gpg --delete-secret-keys ABCD]
    passes: [gpg --list-keys]
  - match: gcloud ... bulk-delete
    class: data
    reason: would delete every document of the collections. Export them first.
    stops: [gcloud firestore bulk-delete --collection-ids=orders]
    passes: [gcloud firestore export gs://backups]
  - match: gcloud alpha|beta compute instances stop|reset
    class: infrastructure
    reason: would stop a machine that others may be using.
    stops: [gcloud beta compute instances stop web1]
    passes: [gcloud beta compute instances list]
  - match: bq rm
    class: data
    reason: would remove a table or a data set with all its rows. Take a backup first.
    stops: [bq rm -r -f shop]
    passes: [bq ls shop]
