apiVersion: apps/v1
kind: Deployment
metadata:
  name: shoal-worker
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: shoal-worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: shoal-worker }
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise add variables whose names start with SHOAL_MASTER.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: shoal-worker }
      containers:
        - name: shoal
          image: shoal
          command: [node, /opt/shoal/node_modules/shoal/bin/shoal.js]
          # Less than the 30 s after which Kubernetes kills the Pod.
          args: [worker, --grace, "20"]
          env:
            - { name: SHOAL_MASTER, value: "shoal-master:7470" }
            - name: SHOAL_TOKEN
              valueFrom: { secretKeyRef: { name: shoal, key: token } }
            - name: SHOAL_HOST
              valueFrom: { fieldRef: { fieldPath: spec.nodeName } }
            # Kubernetes 1.35 and later copy these two labels from the node. Without them, the location is /.
            - name: REGION
              valueFrom: { fieldRef: { fieldPath: "metadata.labels['topology.kubernetes.io/region']" } }
            - name: ZONE
              valueFrom: { fieldRef: { fieldPath: "metadata.labels['topology.kubernetes.io/zone']" } }
            - { name: SHOAL_LOCATION, value: /$(REGION)/$(ZONE) }
          # A worker offers what its limits allow.
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { cpu: "1", memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
