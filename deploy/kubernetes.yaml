# Three replicas behind a headless service. Needs Kubernetes 1.30 or later.
#
#   kubectl create secret generic gridsolve --from-file=tokens=FILE \
#     --from-file=tls.crt=FILE --from-file=tls.key=FILE
#   kubectl apply -f deploy/kubernetes.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gridsolve
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: gridsolve
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gridsolve
    spec:
      # The pause before stopping, the drain, and 10 s to spare.
      terminationGracePeriodSeconds: 75
      automountServiceAccountToken: false
      # Otherwise the service below adds GRIDSOLVE_ variables to the server's environment.
      enableServiceLinks: false
      containers:
        - name: gridsolve
          # Built from deploy/Dockerfile. Push it to your registry, and name that here.
          image: registry.example.com/gridsolve:0.3.0
          args:
            - serve
            - --listen=0.0.0.0:50051
            # The metrics need no token. Add a NetworkPolicy before you open them to a scraper.
            - --metrics-listen=127.0.0.1:9090
            - --tls-cert=/etc/gridsolve/tls.crt
            - --tls-key=/etc/gridsolve/tls.key
            - --token-file=/etc/gridsolve/tokens
            - --memory-budget=3GiB
            - --drain-timeout=60s
          ports:
            - name: grpc
              containerPort: 50051
          resources:
            requests:
              cpu: "2"
              memory: 4Gi
            limits:
              # The memory budget, and room for the process around it.
              memory: 4Gi
          # Kubernetes' gRPC probes speak no TLS.
          readinessProbe:
            httpGet:
              scheme: HTTPS
              path: /health
              port: 50051
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet:
              scheme: HTTPS
              path: /health
              port: 50051
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # Keep taking calls until balancers have heard that the pod is going.
            preStop:
              sleep:
                seconds: 5
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: credentials
              mountPath: /etc/gridsolve
              readOnly: true
      volumes:
        - name: credentials
          secret:
            secretName: gridsolve
---
apiVersion: v1
kind: Service
metadata:
  name: gridsolve
spec:
  # A cluster IP would balance connections, and so send all of a client's calls to one pod.
  # Without one, the name resolves to every ready pod, and the client takes turns over them.
  clusterIP: None
  selector:
    app.kubernetes.io/name: gridsolve
  ports:
    - name: grpc
      port: 50051
      appProtocol: grpc
