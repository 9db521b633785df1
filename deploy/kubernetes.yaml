# A fleet of three recognizers. It needs the image, a NATS cluster with JetStream,
# and a secret; docs/fleet.md shows how to give it those, and its cameras.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kinetrace
data:
  node.yaml: |
    fleet:
      name: site
      key: ${file:/run/secrets/kinetrace/fleet-key}
      node: ${POD_NAME}
    nats:
      url: nats://nats:4222
      token: ${file:/run/secrets/kinetrace/nats-token}
    # For the probes and the metrics. Without a web.token, the page stays off.
    http:
      listen: 0.0.0.0:8420
    log:
      format: json
---
apiVersion: v1
kind: Service
metadata:
  name: kinetrace
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: kinetrace}
  ports: [{name: http, port: 8420}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kinetrace
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: kinetrace}
---
# A StatefulSet, so that a pod comes back to its outbox and delivers what is in it.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: kinetrace
spec:
  replicas: 3
  serviceName: kinetrace
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: kinetrace}
  template:
    metadata:
      labels: {app.kubernetes.io/name: kinetrace}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: kinetrace}
      containers:
        - name: recognizer
          image: registry.example/kinetrace:latest
          args: [run, --config, /etc/kinetrace/node.yaml]
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports: [{name: http, containerPort: 8420}]
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # /readyz also fails on one dead camera, which would hold up a rollout.
          readinessProbe:
            httpGet: {path: /readyz/node, port: http}
            timeoutSeconds: 5
          # The limit of 2 cores gives the node a capacity of 32 cameras.
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/kinetrace, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/kinetrace, readOnly: true}
            - {name: state, mountPath: /var/lib/kinetrace}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: kinetrace}}
        - {name: secrets, secret: {secretName: kinetrace}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
