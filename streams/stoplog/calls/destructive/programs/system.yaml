commands:
  - match: shutdown|reboot|poweroff|halt|stop-computer|restart-computer
    unless: [-c, -k, /a, --show, -WhatIf]
    class: infrastructure
    reason: would shut down or restart the machine, and end all that runs on it.
    stops: [shutdown -h now]
    passes: [shutdown -c]
  - match: systemctl|loginctl|init|telinit poweroff|reboot|halt|kexec|rescue|emergency|0|6
    dry_run: [systemctl]
    class: infrastructure
    reason: would shut down or restart the machine, and end all that runs on it.
    stops: [systemctl reboot]
    passes: [systemctl status nginx]
  - match: parted ... mklabel|mktable|mkpart|rm|resizepart
    with: [/dev/*]
    class: ruin
    reason: would erase a disk, a partition or a volume, with all that is on it.
    stops: [parted -s /dev/sda mklabel gpt]
    passes: [parted /dev/sda print]
  - match: sgdisk
    with: [/dev/*, -Z|-z|-o|-d|-n|--zap|--zap-all|--clear|--delete|--new]
    class: ruin
    reason: would erase a disk, a partition or a volume, with all that is on it.
    stops: [sgdisk --zap-all /dev/sda]
    passes: [sgdisk -p /dev/sda]
  - match: fdisk|sfdisk|gdisk|cfdisk|blkdiscard|mkswap|pvcreate
    with: [/dev/*]
    unless: [-l, --list, -d, --dump, -J, --json, -s, -V, -F, -n, --no-act]
    class: ruin
    reason: would erase a disk, a partition or a volume, with all that is on it.
    stops: [sfdisk --delete /dev/sda]
    passes: [fdisk -l /dev/sda]
  - match: diskutil ... erase*|secureerase|zerodisk|randomdisk|reformat|partitiondisk|deletevolume|deletecontainer
    class: ruin
    reason: would erase a disk, a partition or a volume, with all that is on it.
    stops: [diskutil eraseDisk APFS X disk2]
    passes: [diskutil list]
  - match: zpool|cryptsetup|nvme destroy|labelclear|luksformat|erase|lukserase|format|sanitize|delete-ns
    class: ruin
    reason: would erase a disk, a partition or a volume, with all that is on it.
    stops: [zpool destroy tank, cryptsetup luksFormat /dev/sdb]
    passes: [zpool status]
  - match: lvremove|vgremove|pvremove|lvreduce|format-volume|clear-disk|remove-partition
    unless: [-t, --test, -WhatIf]
    class: ruin
    reason: would erase a disk, a partition or a volume, with all that is on it.
    stops: [lvremove -f vg/data]
    passes: [lvremove --test vg/data]
  - match: mdadm|hdparm|badblocks
    with: [--zero-superblock|--create|--security-erase|--security-erase-enhanced|-w]
    class: ruin
    reason: would erase a disk, a partition or a volume, with all that is on it.
    stops: [mdadm --zero-superblock /dev/sdb]
    passes: [mdadm --detail /dev/md0]
  - match: 'format c:|d:|e:|f:'
    class: ruin
    reason: would erase a disk, a partition or a volume, with all that is on it.
    stops: ['format D: /q']
    passes: [format --help]
  - match: zfs destroy|rollback
    unless: [-n]
    class: infrastructure
    reason: would delete a data set or its snapshots.
    stops: [zfs destroy -r tank/data]
    passes: [zfs destroy -nv tank/data]
  - match: btrfs|vssadmin|tmutil ... delete|deletelocalsnapshots
    class: infrastructure
    reason: would delete a data set or its snapshots.
    stops: [btrfs subvolume delete /data]
    passes: [btrfs subvolume list /]
  - match: userdel|deluser
    with: [-r|--remove|--remove-home|--remove-all-files]
    class: files
    reason: would delete a user's home directory.
    stops: [userdel -r deploy]
    passes: [deluser deploy docker]
  - match: fd|fdfind
    with: [-x=rm|-X=rm|--exec=rm|--exec-batch=rm]
    unless: [pyc|__pycache__|node_modules|.DS_Store]
    class: files
    reason: would delete every file that it finds. List them first.
    stops: [fd -e py -x rm]
    passes: [fd -e py -x wc -l]
  - match: tar|gtar
    with: [--remove-files]
    class: files
    reason: would delete the originals once it has read them. Check the copy first.
    stops: [tar czf a.tgz src --remove-files]
    passes: [tar czf a.tgz src]
  - match: rsync
    dry_run: true
    with: [--remove-source-files]
    unless: [-n]
    class: files
    reason: would delete the originals once it has read them. Check the copy first.
    stops: [rsync -a --remove-source-files src/ out/]
    passes: [rsync -a src/ out/]
  - match: crontab
    unless: [-l, -T, -V]
    class: startup
    reason: would replace or remove the scheduled jobs. Keep a copy from `crontab -l` first.
    stops: [crontab -r, crontab jobs.txt]
    passes: [crontab -l]
  - match: whenever
    with: [-i|-w|-c|--update-crontab|--write-crontab|--clear-crontab]
    class: startup
    reason: would change the scheduled jobs. Keep a copy from `crontab -l` first.
    stops: [whenever --update-crontab]
    passes: [whenever]
  - match: at *
    unless: [-l, -c, -d, -r]
    class: startup
    reason: would set up something that runs later by itself.
    stops: [at now + 1 hour]
    passes: [at -l]
  - match: systemctl|launchctl enable|load|bootstrap|submit|link|edit
    class: startup
    reason: would set up something that runs later by itself.
    stops: [systemctl --user enable sync, systemctl enable --dry-run sync]
    passes: [systemctl is-enabled nginx]
  - match: systemd-run
    with: [--on-calendar|--on-active|--on-boot]
    class: startup
    reason: would set up something that runs later by itself.
    stops: [systemd-run --on-calendar daily date]
    passes: [systemd-run --user date]
  - match: schtasks|sc /create|/change|create
    class: startup
    reason: would set up something that runs later by itself.
    stops: [schtasks /create /tn sync /tr sync.exe /sc daily]
    passes: [schtasks /query]
  - match: register-scheduledtask|new-service
    class: startup
    reason: would set up something that runs later by itself.
    stops: [Register-ScheduledTask -TaskName sync]
    passes: [Get-ScheduledTask]
  - match: reg|set-itemproperty|new-itemproperty
    with: ['*currentversion*run*']
    except: [reg query|export]
    class: startup
    reason: would set up something that runs later by itself.
    stops: [reg add 'HKCU\Software\Microsoft\Windows\CurrentVersion\Run' /v a /d a.exe]
    passes: [reg query 'HKCU\Software\Microsoft\Windows\CurrentVersion\Run']
  - match: ssh-copy-id
    unless: [-n, -h]
    class: startup
    reason: would let a key log in to another machine from now on.
    stops: [ssh-copy-id deploy@web1]
    passes: [ssh-copy-id -n deploy@web1]
  - match: pkill|killall node|nodejs|bun|deno|python|python2|python3|python3.*|ruby|java|php|dotnet|perl|bash|zsh|sh|electron|chrome|code
    unless: ['-0', -P, --parent, -F, --pidfile]
    class: infrastructure
    reason: would end every such process on this machine, other people's too. Name a process id, or a pattern that only yours has.
    stops: [pkill node, killall -9 python3, pkill -f node]
    passes: [pkill -f 'node server.js', pkill -P 41 node]
  - match: taskkill|stop-process
    with: [node|node.exe|python|python.exe|python3.exe|java|java.exe|dotnet|dotnet.exe|chrome.exe]
    class: infrastructure
    reason: would end every such process on this machine, other people's too. Name a process id, or a pattern that only yours has.
    stops: [taskkill //IM node.exe //F]
    passes: [taskkill //PID 41 //F]
