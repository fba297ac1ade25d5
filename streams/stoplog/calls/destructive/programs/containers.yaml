commands:
  - match: docker|podman|nerdctl|finch volume rm|remove|prune
    class: infrastructure
    reason: would delete volumes and the data in them. See what is there with `docker volume ls` first.
    stops: [docker volume prune -f]
    passes: [docker volume ls]
  - match: docker|podman|nerdctl|finch system prune
    with: [--volumes]
    class: infrastructure
    reason: would delete volumes and the data in them. See what is there with `docker volume ls` first.
    stops: [docker system prune -af --volumes]
    passes: [docker system prune -f]
  - match: docker|podman|nerdctl|finch compose down|rm
    dry_run: [docker]
    with: [-v|--volumes|--volume]
    class: infrastructure
    reason: would delete volumes and the data in them. See what is there with `docker volume ls` first.
    stops: [docker compose -f dev.yml down -v]
    passes: [docker compose down]
  - match: docker-compose|podman-compose down|rm
    dry_run: [docker-compose]
    with: [-v|--volumes|--volume]
    class: infrastructure
    reason: would delete volumes and the data in them. See what is there with `docker volume ls` first.
    stops: [docker-compose down --volumes]
    passes: [docker-compose down --remove-orphans]
  - match: docker|podman|nerdctl rm
    with: [-v|--volumes]
    class: infrastructure
    reason: would delete volumes and the data in them. See what is there with `docker volume ls` first.
    stops: [docker rm -fv db]
    passes: [docker rm -f web]
  - match: docker|podman|nerdctl container rm|remove
    with: [-v|--volumes]
    class: infrastructure
    reason: would delete volumes and the data in them. See what is there with `docker volume ls` first.
    stops: [docker container rm -v db]
    passes: [docker container prune -f]
  - match: podman system|machine reset|rm
    class: infrastructure
    reason: would delete volumes and the data in them. See what is there with `docker volume ls` first.
    stops: [podman system reset]
    passes: [podman machine stop]
  - match: docker|podman stack|service|secret|swarm|node rm|remove|down|leave
    class: infrastructure
    reason: would remove running services or their secrets.
    stops: [docker stack rm shop]
    passes: [docker service ls]
  - match: nomad stop
    class: infrastructure
    reason: would remove running services or their secrets.
    stops: [nomad stop shop]
    passes: [nomad status]
  - match: nomad job|volume|namespace|var|node stop|delete|purge|drain
    class: infrastructure
    reason: would remove running services or their secrets.
    stops: [nomad job stop -purge shop]
    passes: [nomad job plan shop.hcl]
  - match: kubectl|oc|k|kubecolor|microk8s.kubectl delete|drain
    dry_run: true
    unless: [-h]
    class: infrastructure
    reason: would delete or evict what runs in a cluster, perhaps with its data. Rehearse with `--dry-run=client` first.
    stops: [kubectl --context prod delete namespace shop]
    passes: [kubectl auth can-i delete pods, kubectl delete ns shop --dry-run=client]
  - match: microk8s|k3s|k0s|minikube|oc|rancher kubectl|adm delete|drain
    dry_run: [microk8s, k3s, k0s, minikube, oc]
    class: infrastructure
    reason: would delete or evict what runs in a cluster, perhaps with its data. Rehearse with `--dry-run=client` first.
    stops: [k3s kubectl delete ns shop]
    passes: [k3s kubectl get pods]
  - match: kubectl|oc|k apply|replace
    dry_run: true
    with: [--prune|--force]
    class: infrastructure
    reason: would delete or evict what runs in a cluster, perhaps with its data. Rehearse with `--dry-run=client` first.
    stops: [kubectl replace --force -f web.yaml]
    passes: [kubectl apply -f web.yaml]
  - match: kubectl|oc|k scale
    dry_run: true
    with: [--replicas=0]
    class: infrastructure
    reason: would stop every replica of a service.
    stops: [kubectl scale deploy web --replicas=0]
    passes: [kubectl scale deploy web --replicas=3]
  - match: helm|helmfile|skaffold|kapp|tilt|devspace|tk|argo|flux|istioctl|cilium|velero uninstall|un|delete|del|destroy|purge
    dry_run: [helm, flux, istioctl, velero]
    class: infrastructure
    reason: would remove a release or an application from a cluster, perhaps with its data.
    stops: [helm uninstall shop]
    passes: [helm repo remove old, helm list]
  - match: argocd|velero|kn|rancher * delete|rm
    dry_run: [argocd, velero]
    class: infrastructure
    reason: would remove a release or an application from a cluster, perhaps with its data.
    stops: [argocd app delete shop]
    passes: [argocd app list]
  - match: argocd app sync
    dry_run: true
    with: [--prune|--force|--replace]
    class: infrastructure
    reason: would remove a release or an application from a cluster, perhaps with its data.
    stops: [argocd app sync shop --prune]
    passes: [argocd app sync shop]
  - match: eksctl|kops|minikube|kind|clusterctl|rosa|crc|kubeadm|talosctl|microk8s|k0s|k0sctl|rke delete|reset|remove|drain
    dry_run: [minikube, kubeadm, microk8s, k0s]
    class: infrastructure
    reason: would delete a cluster or its nodes, with everything on them.
    stops: [eksctl delete cluster prod, kind delete cluster]
    passes: [minikube stop]
  - match: k3d|vcluster|openshift-install|talosctl ... delete|destroy
    class: infrastructure
    reason: would delete a cluster or its nodes, with everything on them.
    stops: [k3d cluster delete dev]
    passes: [k3d cluster list]
  - match: k3s-uninstall|k3s-agent-uninstall|rke2-uninstall
    class: infrastructure
    reason: would delete a cluster or its nodes, with everything on them.
    stops: [k3s-uninstall.sh]
    passes: [k3s-uninstall.sh --help]
