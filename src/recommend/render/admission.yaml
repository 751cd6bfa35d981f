apiVersion: $API
kind: MutatingAdmissionPolicy
metadata:
  name: throttlescope-cpu-limits
spec:
  # A pod that this policy cannot judge is admitted as it is.
  failurePolicy: Ignore
  # A webhook may set the limit that an entry is for after the policy's first turn.
  reinvocationPolicy: IfNeeded
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
    objectSelector:
      matchExpressions:
        - key: spark-role
          operator: In
          values: [driver, executor]
        # This spares a pod that was raised the second turn, which would cost as much as the first.
        - key: throttlescope/raised-cpu-limit
          operator: DoesNotExist
  variables:
    # The parameters. Each entry reads: ROLE PODS request CORES limit CORES to CORES [unless PODS]…
    # In PODS, * stands for any text, and # for a number, a date or a time.
    # An entry is filed under its namespace and a word or two of PODS, so that a pod is held against few of them.
$PARAMETERS
    # The rest is the program that reads them.
    - name: labels
      expression: object.metadata.labels
    - name: name
      expression: >-
        ([$NAME_LABELS]
        .filter(key, key in variables.labels).map(key, variables.labels[key].lowerAscii().findAll('[a-z0-9]+').join('-'))
        .filter(name, name != '') + [''])[0]
    - name: annotatedJob
      expression: >-
        object.metadata.?annotations[?'throttlescope/job-name'].orValue('')
        .lowerAscii().findAll('[a-z0-9]+').join('-').find('^.{0,62}[a-z0-9]')
    - name: words
      expression: >-
        ([variables.name, variables.annotatedJob] + [$JOB_LABELS].map(key, variables.labels[?key].orValue('')))
        .join(' ').lowerAscii().findAll('[a-z]+|[0-9]+')
    - name: keys
      expression: >-
        (variables.words + variables.words.transformList(index, word, index > 0, variables.words[index - 1] + '-' + word)
        + ['']).map(words, request.namespace + '/' + words)
    # A pod that names its job in the annotation is known by nothing else.
    - name: candidates
      expression: >-
        [$TABLES].map(table, variables.keys.filter(key, key in table).map(key, table[key].join(';')).join(';'))
        .join(';').split(';').filter(entry, entry.startsWith(variables.labels['spark-role'])).map(entry, entry.split(' '))
        .filter(entry, entry[1].startsWith('throttlescope/job-name=') == (variables.annotatedJob != ''))
    # Spark's container is the only one, or has its variables or its name. The first sign that fits just one decides.
    - name: withSparksVariables
      expression: >-
        object.spec.containers.transformList(index, container,
        container.?env.orValue([]).exists(each, each.name in ['SPARK_EXECUTOR_ID', 'SPARK_DRIVER_BIND_ADDRESS']), index)
    - name: withSparksName
      expression: >-
        object.spec.containers.transformList(index, container,
        container.name in ['spark-kubernetes-driver', 'spark-kubernetes-executor', 'executor'], index)
    - name: container
      expression: >-
        size(object.spec.containers) == 1 ? 0 :
        ([variables.withSparksVariables.filter(index, index in variables.withSparksName), variables.withSparksVariables,
        variables.withSparksName].filter(indexes, size(indexes) == 1) + [[-1]])[0][0]
    - name: request
      expression: string(object.spec.containers[variables.container].?resources.?requests.?cpu.orValue('0'))
    - name: limit
      expression: string(object.spec.containers[variables.container].?resources.?limits.?cpu.orValue('0'))
    # A container's limit may not exceed its pod's.
    - name: podLimit
      expression: string(object.spec.?resources.?limits.?cpu.orValue('1M'))
    - name: hasOptedOut
      expression: object.metadata.?annotations[?'throttlescope/policy'].orValue('').trim().lowerAscii() == 'false'
    # Spark's settings for a limit do not apply to the other profiles, so no advice was made for them.
    - name: hasDefaultProfile
      expression: variables.labels[?'spark-exec-resourceprofile-id'].orValue('0') == '0'
    # Of an entry's PODS, the first must fit and no other may. Comparing the start first saves compiling most patterns.
    - name: forThisJob
      expression: >-
        variables.candidates.filter(entry, entry.all(place, pods, !pods.contains('=') ||
        (place == 1) == pods.split(',').all(term, [term.split('=')].all(pair,
        [pair[0] == 'name' ? variables.name
        : pair[0] == 'throttlescope/job-name' ? variables.annotatedJob : variables.labels[?pair[0]].orValue('')]
        .all(value, value.startsWith(pair[1].find('^[^*#]*'))
        && value.matches('^' + pair[1].replace('.', '[.]').replace('*', '.+').replace('#', '[0-9][-0-9tz]*') + '$'))))))
    - name: entries
      expression: >-
        variables.hasOptedOut || !variables.hasDefaultProfile || variables.container < 0 ? [] :
        variables.forThisJob.filter(entry, quantity(entry[3]).compareTo(quantity(variables.request)) == 0
        && quantity(entry[5]).compareTo(quantity(variables.limit)) == 0
        && quantity(entry[7]).compareTo(quantity(variables.podLimit)) <= 0)
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          size(variables.entries) == 0 ? [] :
          (has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) + [
          JSONPatch{op: 'add', path: '/metadata/annotations/throttlescope~1original-cpu-limit', value: variables.limit},
          JSONPatch{op: 'add', path: '/metadata/labels/throttlescope~1raised-cpu-limit', value: variables.entries[0][7]},
          JSONPatch{op: 'replace', path: '/spec/containers/' + string(variables.container) + '/resources/limits/cpu',
          value: variables.entries[0][7]}]
---
apiVersion: $API
kind: MutatingAdmissionPolicyBinding
metadata:
  name: throttlescope-cpu-limits
spec:
  policyName: throttlescope-cpu-limits
