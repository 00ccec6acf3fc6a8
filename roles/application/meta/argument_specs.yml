---
# Defaults are described, not declared: with a declared default, Ansible refuses a variable that is left empty.
argument_specs:
  main:
    short_description: Deploy a Helm application with layered overrides
    version_added: 1.0.0
    author: The chartlayers.helm contributors
    description:
      - Uploads the charts, generates the override file, composes the list of files and converges the release.
      - Prints the list, sets it as C(app_helm_final_override_files), and registers C(app_helm_result).
      - The collection's playbooks, such as C(chartlayers.helm.plan), read these variables too. Some variables are only
        for one playbook.
      - Three kinds of variable are layers, which are merged in the order of their names. Each C(override__*) is a
        dictionary of Helm values. Each C(app_helm_options__*) is merged over C(app_helm_options), and each
        C(app_releases__*) is merged over C(app_releases). Give each layer its own name, such as C(override__10_group)
        and C(override__20_host).
      - A relative path on the controller is looked for beside the playbook, beside the inventory, then in the working
        directory. An empty variable counts as unset.
      - The variables that can hold secrets are listed under the entry point C(preview), and apply here too.
        Ansible's validation of this entry point would print them with any templating error. So give them in the
        inventory or under C(vars), and not as parameters of the role.
    examples: |
      - name: Deploy the chart application/helm_charts/shop
        hosts: infrastructure
        gather_facts: false
        roles:
          - role: chartlayers.helm.application
            app_name: shop
            vars:
              override: {replicas: 2}
              app_helm_options: {history_max: 5}
    options:
      app_name:
        description: The application's name.
        type: str
        required: true
      app_hosts:
        description:
          - The hosts that the collection's playbooks work on, as a group or a pattern. By default V(infrastructure).
          - Give it with C(-e), or under the C(vars) of an C(import_playbook). It is refused in the inventory, because
            Ansible chooses a play's hosts before it reads their variables. The role itself does not read it.
        type: raw
      app_state:
        description:
          - V(present), the default, or V(absent), which uninstalls, removes the generated file and runs none of your roles.
        type: str
      app_only:
        description:
          - Work only on these releases or subcharts. The selectors are those of C(only) in
            M(chartlayers.helm.helm_stack).
          - In a string, commas separate names. If the string contains C(=), it is one selector, and a release must
            match all its parts.
          - An empty value selects everything, but is refused with O(app_state=absent).
          - The playbooks C(plan), C(explain), C(status), C(history), C(rollback), C(render) and C(lock) follow this
            variable too.
        type: raw
      app_allow_deletes:
        description:
          - The data that this run may delete or regenerate, as a list of C(Kind/name) with globs.
          - It adds to C(allow_deletes) of every release, and of those that are pruned. With C(-e), separate the entries
            with commas.
        type: raw
        version_added: 1.2.0
      app_record:
        description:
          - Strings to store with the run on each revision that it makes, such as a commit. The playbook C(history) shows
            them.
          - It adds to the option C(record) of M(chartlayers.helm.helm_install), which gives the limits.
        type: dict
        version_added: 1.2.0
      app_undo:
        description:
          - The run that the playbook C(chartlayers.helm.rollback) takes back. Give an id that the playbook C(history)
            shows, or V(last) for the last deployment. That playbook does nothing without it.
        type: str
        version_added: 1.2.0
      app_data_path:
        description:
          - The working folder on the target. By default C(/opt/<app_name>).
          - Inventory hosts that share a machine and this folder each work in C(hosts/<inventory_hostname>) under it.
        type: str
      app_helm_release_name:
        description: The name of the release, or of the stack. By default O(app_name).
        type: str
      app_kubernetes_namespace:
        description: The namespace, which is created if it is missing. By default O(app_name).
        type: str
      app_helm_chart_name:
        description: The chart to look for among the uploaded ones, then in the repository. By default O(app_name).
        type: str
      app_helm_chart:
        description:
          - In place of O(app_helm_chart_name), a folder or archive on the target, C(repo/name), a URL or an C(oci://)
            reference.
        type: str
      app_helm_chart_version:
        description: The chart's version or range. By default, the newest.
        type: str
      app_helm_charts_install_directory:
        description:
          - The charts on the controller, built or not. Files that differ from the target's are uploaded.
          - By default C(application/helm_charts), if it is there. A folder that you name must exist.
        type: str
      app_helm_charts_infra_directory:
        description: Where the charts land. By default C(helm_charts) in the working folder.
        type: str
      helm_repository_url:
        description: The repository of a chart that is not among the uploaded ones.
        type: str
      helm_repository_name:
        description:
          - Without O(helm_repository_url), a repository that Helm on the target already knows.
          - The default, V(local), stands for the uploaded charts alone.
        type: str
      helm_override_files:
        description:
          - Values files, lowest first, written as for M(chartlayers.helm.override_list).
          - An absolute path is on the target. A relative path, or a template that ends in C(.j2), is on the controller.
          - By default C(onap/resources/overrides/onap-all.yaml) among the uploaded charts, if it is there.
        type: list
        elements: raw
      helm_overide_files:
        description: The old spelling of O(helm_override_files). It works, with a warning.
        type: list
        elements: raw
      app_helm_override_file:
        description: The generated file, which is last in the list. By default C(override.yaml) in the working folder.
        type: str
      app_helm_override_role:
        description:
          - The role that writes O(app_helm_override_file). By default C(chartlayers.helm.override).
          - V(application-override) means the same, unless you have a role of that name.
        type: str
      app_skip_helm_override:
        description: Do not write the generated file, and do not add it to the list. By default V(false).
        type: bool
      override_layer_prefix:
        description: Each variable whose name starts with this is a layer of Helm values. By default V(override__).
        type: str
      override_ca_certificate:
        description:
          - A file on the controller whose text becomes the value C(global.cacert). The default is C(certs/rootCA.crt),
            if that file exists.
          - If you keep the default, a release does not get the value if Helm would refuse it. That is so if the schema
            of an enabled chart forbids the key, no enabled chart mentions it, and C(skip_schema_validation) is off.
        type: str
      app_helm_profile:
        description: A profile's folder or C(.tar.gz) on the target.
        type: str
      app_helm_split:
        description:
          - Make one release for each subchart.
          - By default an existing release stays as it is, and a new one is split if ONAP's C(deploy) plugin is in
            O(app_helm_plugins_directory) or installed on the target.
        type: bool
      app_kube_context:
        description: The context to use. By default, Helm's.
        type: str
      helm_bin_dir:
        description: The folder of C(helm) on the target. C(kubectl) is looked for there, then on C(PATH).
        type: str
      application_pre_install_role:
        description:
          - A role to run after the upload, and before the override file is generated. Your role may itself use this
            role for another application.
          - If your role fails, nothing is deployed, whatever C(ignore_errors) the play has. A task in your role can
            still set C(ignore_errors) for itself.
          - C(ignore_unreachable) works like C(ignore_errors), except that a host which becomes unreachable inside your
            pre-install or override role leaves the play.
        type: str
      application_post_install_role:
        description: A role to run after the deployment.
        type: str
      app_bundle:
        description:
          - The folder of a bundle on the target. Charts then come from it alone.
          - For the playbook C(chartlayers.helm.bundle), the folder on the controller that it builds.
        type: str
      app_plan_dir:
        description:
          - The folder on the controller where the playbook C(chartlayers.helm.plan) writes C(<host>.json) and
            C(<host>.md). A relative path starts in the working directory. By default C(plans).
          - The playbook first deletes the host's earlier files. In the C(.md) file, all text from charts and values is
            in code blocks, and lines are cut at 1,000 characters.
        type: str
      app_plan_fail_on:
        description:
          - The playbook C(chartlayers.helm.plan) fails for a host whose plan has any of the things in this list. Choose
            from V(changes), V(drift), V(deletes) and V(findings).
          - The plan's files are still written. Only changes to the cluster count, and not changes to the working
            folder.
        type: list
        elements: str
      app_lock_dir:
        description:
          - The folder on the controller that holds each host's lock file, C(<host>.yml). By default it is C(locks)
            beside the inventory, where a relative path also starts.
          - The playbook C(chartlayers.helm.lock) writes the file. If it exists, every playbook uses the versions of the
            charts that it pins.
        type: str
        version_added: 1.2.0
      app_lock_from:
        description:
          - The playbook C(chartlayers.helm.lock) copies the pins of this host, in place of asking the repositories.
          - For a host of another inventory, give the path of its lock file.
        type: str
        version_added: 1.2.0
      app_require_plan:
        description: Deploy only if the host's plan in O(app_plan_dir) still holds. By default V(false).
        type: bool
      app_helm_plugins_directory:
        description: A folder of Helm plugins on the controller. None is installed; see O(app_helm_split).
        type: str
      app_helm_build_targets:
        description: Accepted and not used. Charts are built without C(make).
        type: raw
      app_render_dir:
        description:
          - The folder on the controller where the playbook C(chartlayers.helm.render) writes
            C(<host>/<namespace>/<release>.yaml). A relative path starts in the working directory. By default C(rendered).
        type: str
        version_added: 1.2.0
      app_kube_version:
        description: The version of Kubernetes that the playbook C(chartlayers.helm.render) assumes. By default 1.34.0.
        type: str
        version_added: 1.2.0
      app_api_versions:
        description:
          - Further APIs that the playbook C(chartlayers.helm.render) assumes, each as C(group/version) or
            C(group/version/Kind).
        type: list
        elements: str
        version_added: 1.2.0
      app_explain_key:
        description:
          - The playbook C(chartlayers.helm.explain) shows only the keys whose path contains this key. For example,
            V(image) selects C(image.tag) and C(db.image.tag).
          - The playbook registers its rows and findings as C(app_helm_explanation.releases). It shows a global value
            once, and not again for each subchart.
        type: str
        version_added: 1.2.0
      app_show_secrets:
        description: The playbook C(chartlayers.helm.explain) masks nothing. The default is V(false).
        type: bool
        version_added: 1.2.0

  preview:
    short_description: Work out what a deployment would use, and change nothing
    version_added: 1.0.0
    author: The chartlayers.helm contributors
    description:
      - The playbooks C(bundle), C(compare), C(explain), C(plan) and C(render) include this entry point, with
        C(rolespec_validate=false).
      - Takes the variables of C(main). Those below can hold secrets, and apply to both entry points.
    options:
      override:
        description:
          - The highest layer, which is meant for a hotfix with C(-e). It also overrides a release's C(values), and a
            file that C(-f) names in O(helm_extra_install_options).
          - If you skip the generated file or write it with your own role, an C(override) in the inventory is ignored.
            An C(override) that you give with C(-e) still applies.
        type: dict
      overrides:
        description: A layer of Helm values that overrides each C(override__*). O(override) overrides this layer.
        type: dict
      app_helm_options:
        description:
          - Further options of M(chartlayers.helm.helm_install).
          - With O(app_releases), options of M(chartlayers.helm.helm_stack) and defaults for its releases.
          - The variables named C(app_helm_options__*) are merged over it, in the order of their names.
        type: dict
      app_releases:
        description:
          - A stack in place of one chart. The entries are those of M(chartlayers.helm.helm_stack).
          - It is a list of entries, or a map from each release's name to its entry.
          - The variables named C(app_releases__*) are such maps, and are merged over it in the order of their names.
            A release that they add needs a C(chart) or C(manifests).
          - A chart's bare name, which by default is the release's, is looked for among the uploaded charts.
          - Each release gets the section with its name, and C(global), from every file of the final list.
        type: raw
      helm_extra_install_options:
        description: "Helm's flags, each as C({opt: '--timeout 600s'}). By default, a timeout of 1800 seconds."
        type: list
        elements: dict
      app_bundle_options:
        description: For the playbook C(chartlayers.helm.bundle), further options of M(chartlayers.helm.bundle_build).
        type: dict
      app_kubeconfig:
        description: The path of a kubeconfig on the target, or its content. By default, Helm's.
        type: raw
