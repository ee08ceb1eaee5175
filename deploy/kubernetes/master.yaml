apiVersion: v1
kind: Service
metadata:
  name: shoal-master
spec:
  selector: { app.kubernetes.io/name: shoal-master }
  ports:
    - { name: shoal, port: 7470 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shoal-master
spec:
  serviceName: shoal-master
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: shoal-master }
  template:
    metadata:
      labels: { app.kubernetes.io/name: shoal-master }
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise add variables whose names start with SHOAL_MASTER.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: shoal
          image: shoal
          command: [node, /opt/shoal/node_modules/shoal/bin/shoal.js]
          args: [master, --listen, ":7470", --state, /var/lib/shoal/master]
          env:
            - name: SHOAL_TOKEN
              valueFrom: { secretKeyRef: { name: shoal, key: token } }
          ports:
            - { name: shoal, containerPort: 7470 }
          readinessProbe:
            tcpSocket: { port: shoal }
            periodSeconds: 2
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { cpu: "1", memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /var/lib/shoal }
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
