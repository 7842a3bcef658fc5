apiVersion: v1
kind: Namespace
metadata:
  name: wasmpipe
  labels:
    # Any stricter level refuses the agent's hostPath volumes.
    pod-security.kubernetes.io/enforce: privileged
