#!/bin/bash
# The job that validates one node. The `validate` script in this folder submits it for each node.
# Usage: sbatch --nodelist=NODE node.sbatch STATUS-FILE COMMAND...
#
# Other jobs would disturb the timings, so this job takes the whole node. It is never requeued,
# because a second try would hide the failure of the first. The time limit is enough for 8 GPUs
# that each reach the quick level's time limit.
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --no-requeue
#SBATCH --time=20

status_file=$1
shift

"$@"
status=$?

# A job that is killed leaves no status, even if it has saved the records of some of its GPUs.
echo "$status" >"$status_file"
exit "$status"
