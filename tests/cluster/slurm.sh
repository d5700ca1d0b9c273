#!/usr/bin/env bash
# Run the demo on a real one-node Slurm and locally, and compare the tables.
# It needs root on Debian. The daemons run in namespaces of their own, on loopback, and end with it.
set -euo pipefail
repository=$(realpath "$(dirname "$0")/../..")

if [ "${1:-}" != inside ]; then
    if ! command -v slurmctld >/dev/null || ! command -v ip >/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
            slurm-wlm munge iproute2 >/dev/null
    fi
    make -C "$repository" install
    exec unshare --net --uts --mount --pid --fork --mount-proc bash "$0" inside
fi

work=$(mktemp -d)
chmod 755 "$work"
trap 'echo "The runs and their logs are in $work"' EXIT
export PATH="$repository/.venv/bin:$PATH"
hostname localhost
ip link set lo up
# Slurm resolves no name until an interface has an address other than 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

mkdir "$work"/{etc,state,spool,local,cluster}
# The executor drops SLURM_CONF from a job's environment, so the config takes the usual place.
mount --bind "$work/etc" /etc/slurm
head -c 128 /dev/urandom >"$work/munge.key"
chmod 600 "$work/munge.key"
munged --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --log-file "$work/munge.log" --seed-file "$work/munge.seed"

cat >/etc/slurm/slurm.conf <<CONF
ClusterName=one
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
MinJobAge=3600
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc --all) RealMemory=4000
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONF
slurmctld
slurmd
timeout 60 bash -c 'until sinfo --noheader --format %T | grep -q idle; do sleep 1; done'

demo=(snakemake --snakefile "$repository/Snakefile" --configfile "$repository/config/demo.yaml")
cd "$work/cluster"
# This Slurm keeps no accounts, so its jobs are followed through squeue.
"${demo[@]}" --profile "$repository/workflow/profiles/slurm" --slurm-no-account \
    --slurm-status-command squeue --slurm-init-seconds-before-status-checks 2 \
    --seconds-between-status-checks 2 2>snakemake.log
echo "Slurm completed $(squeue --noheader --states COMPLETED | wc -l) jobs."

cd "$work/local"
"${demo[@]}" --cores all 2>snakemake.log
diff --recursive --brief --exclude '.*' --exclude 'search_times.*' \
    "$work"/{local,cluster}/results/demo/tables
echo "The tables from Slurm and from the local run are the same, byte for byte."
