#!/usr/bin/env bash
# A one-node Slurm for tests, from Debian's slurm-wlm and munge. Run as root:
#
#     tests/support/one_node.sh FOLDER
#
# It writes FOLDER/ready and serves until its standard input closes. It lives in its own network,
# mount and process namespaces, so it touches no real Slurm and leaves no process behind. Reach it with
#
#     nsenter --target PID --net --mount --uts --pid=/proc/PID/ns/pid_for_children --wd=. COMMAND
set -euo pipefail
folder=$(realpath "$1")
if [ "${2:-}" != inside ]; then
    exec unshare --net --mount --uts --pid --fork --mount-proc --kill-child "$0" "$folder" inside
fi

hostname localhost
ip link set lo up
# Without a second address, getaddrinfo takes the machine to have no IPv4 at all.
ip address add 127.0.0.2/8 dev lo
# Snakemake's plugin drops SLURM_CONF, so the config has to be at its usual place.
for private in /etc/slurm /etc/munge /run /var/lib/munge /var/log/munge; do
    mount -t tmpfs -o mode=755 tmpfs "$private"
done
mkdir -p /run/munge "$folder/state" "$folder/spool"
mungekey --create
munged --force

cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
AccountingStorageType=accounting_storage/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MpiDefault=pmi2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
MailProg=/bin/true
MinJobAge=1800
KillWait=2
ReturnToService=2
GresTypes=gpu
NodeName=localhost CPUs=4 RealMemory=64000 Gres=gpu:fake-80gb:2
PartitionName=cpu Nodes=localhost Default=YES
PartitionName=small Nodes=localhost
PartitionName=gpu Nodes=localhost
PartitionName=urgent Nodes=localhost PriorityTier=2
CONF
# Any character device serves as a GPU for scheduling.
printf 'Name=gpu Type=fake-80gb File=%s\n' /dev/null /dev/zero >/etc/slurm/gres.conf
slurmctld
slurmd
for _ in $(seq 100); do
    [ "$(sinfo --noheader --format=%T | sort -u)" = idle ] && touch "$folder/ready" && break
    sleep 0.3
done
[ -e "$folder/ready" ]
cat >/dev/null
