apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata:
  name: stores.{{ .Values.group }}
  annotations:
    helm.sh/hook: crd-install
spec:
  group: {{ .Values.group }}
  version: v1alpha1
  scope: Namespaced
  names: {kind: Store, plural: stores, shortNames: [st], categories: [storage]}
  subresources:
    status: {}
  additionalPrinterColumns:
    - {name: Size, type: integer, JSONPath: .spec.size}
  validation:
    openAPIV3Schema:
      properties:
        spec:
          properties:
            size: {type: integer}
            storage:
              properties:
                nodes: {type: integer}
