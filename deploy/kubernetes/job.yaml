# Runs gputime on one node. The script `jobs` beside this file sets these variables with envsubst,
# and shortens the Job's name if it must:
#   NODE   the node's name            HOST  the host name for its records, a DNS label
#   IMAGE  built from Containerfile   GPUS  how many GPUs the node has
#   RUNTIME_CLASS  empty where NVIDIA's container runtime is the default one
apiVersion: batch/v1
kind: Job
metadata:
  name: "gputime-${HOST}"
  labels:
    app.kubernetes.io/name: gputime
spec:
  # A second try would hide the failure of the first.
  backoffLimit: 0
  # The deadline includes the wait for the node. It is enough to pull the image and to test 8 GPUs
  # that each reach the quick level's time limit.
  activeDeadlineSeconds: 1500
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gputime
    spec:
      restartPolicy: Never
      runtimeClassName: ${RUNTIME_CLASS}
      # Without this, the records would carry the pod's name as their host name.
      hostname: "${HOST}"
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchFields:
                  - {key: metadata.name, operator: In, values: ["${NODE}"]}
      tolerations:
        # Each cloud taints its GPU nodes in its own way, and the pod can only go to the one above.
        # This also lets a node stay cordoned until it has passed.
        - {operator: Exists, effect: NoSchedule}
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gputime
          image: "${IMAGE}"
          # A pod's log mixes standard output and standard error, even within a long line. So
          # standard error goes to the termination message, and the log holds only records.
          command: [sh, -c, 'exec gputime "$@" 2>/dev/termination-log', sh]
          args: [run, --level, quick, --out, "-"]
          resources:
            # No CPU limit: throttling would show up as launch and synchronisation costs.
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi, nvidia.com/gpu: "${GPUS}"}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {}}
