{{ include "common.values" . }}
