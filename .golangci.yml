version: "2"

run:
  build-tags: [gocv_specific_modules, gocv_videoio]
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usetesting
    - wastedassign
  exclusions:
    presets: [std-error-handling] # unchecked Close, Flush and printing
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
        - name: error-return
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: var-naming
    # Imports point down: cmd, internal, stream, then model and vision side by
    # side, then feature and kernel. Tests of any layer may render scenes. In each rule the
    # longest matching prefix decides, and other modules are allowed.
    depguard:
      rules:
        kernel:
          list-mode: lax
          files: ["${base-path}/kernel/**", "!$test"]
          deny:
            - { pkg: github.com/kinetrace/kinetrace, desc: kernel is a leaf }
        feature:
          list-mode: lax
          files: ["${base-path}/feature/**", "!$test"]
          deny:
            - { pkg: github.com/kinetrace/kinetrace, desc: feature is a leaf }
        message:
          list-mode: lax
          files: ["${base-path}/stream/message/**", "!$test"]
          deny:
            - { pkg: github.com/kinetrace/kinetrace, desc: a subscriber imports the message types alone }
        model:
          list-mode: lax
          files: ["${base-path}/model/**"]
          deny:
            - { pkg: github.com/kinetrace/kinetrace/vision, desc: model starts from descriptors }
            - { pkg: github.com/kinetrace/kinetrace/stream, desc: stream is above model }
            - { pkg: C$, desc: model builds without cgo }
        vision:
          list-mode: lax
          files: ["${base-path}/vision/**"]
          deny:
            - { pkg: github.com/kinetrace/kinetrace/model, desc: vision ends at descriptors }
            - { pkg: github.com/kinetrace/kinetrace/stream, desc: stream is above vision }
        libraries:
          list-mode: lax
          files: ["${base-path}/{feature,kernel,model,vision,stream}/**", "!$test"]
          deny:
            - { pkg: github.com/kinetrace/kinetrace/internal, desc: internal serves only the programs }
        library-tests:
          list-mode: lax
          files: ["${base-path}/{feature,kernel,model,vision,stream}/**_test.go"]
          allow: [github.com/kinetrace/kinetrace/internal/scene]
          deny:
            - { pkg: github.com/kinetrace/kinetrace/internal, desc: "of internal, a library's tests may use only scene" }
        stages:
          list-mode: lax
          files: ["${base-path}/stream/{observe,detect}/**", "!$test"]
          allow: [github.com/kinetrace/kinetrace/stream/observe, github.com/kinetrace/kinetrace/stream/message]
          deny:
            - { pkg: github.com/kinetrace/kinetrace/stream, desc: a stage is a plain value below cameras and the bus }
            - { pkg: github.com/kinetrace/kinetrace/vision/capture, desc: a stage starts from decoded pictures }
        training:
          list-mode: lax
          files: ["${base-path}/internal/{training,archive,scene,starter,cli}/**", "!$test"]
          deny:
            - { pkg: github.com/kinetrace/kinetrace/internal/config, desc: the config is above training }
            - { pkg: github.com/kinetrace/kinetrace/internal/recognizer, desc: the service is above training }
            - { pkg: github.com/kinetrace/kinetrace/internal/web, desc: the page is above training }
        config:
          list-mode: lax
          files: ["${base-path}/internal/config/**"]
          deny:
            - { pkg: github.com/kinetrace/kinetrace/internal/recognizer, desc: the service is above the config }
            - { pkg: github.com/kinetrace/kinetrace/internal/web, desc: the page is above the config }
        service:
          list-mode: lax
          files: ["${base-path}/internal/recognizer/**", "${base-path}/cmd/trainer/**", "!${base-path}/internal/recognizer/{run,demo}/**"]
          deny:
            - { pkg: github.com/kinetrace/kinetrace/internal/web, desc: only package run joins the service to the page }
            - { pkg: github.com/kinetrace/kinetrace/internal/recognizer/run, desc: only the commands start a service }
        web:
          list-mode: lax
          files: ["${base-path}/internal/web/**"]
          allow: [github.com/kinetrace/kinetrace/stream/camera/preview, github.com/kinetrace/kinetrace/stream/link, github.com/kinetrace/kinetrace/stream/wait]
          deny:
            - { pkg: github.com/kinetrace/kinetrace/stream, desc: the page reaches cameras and NATS through the service }
            - { pkg: github.com/kinetrace/kinetrace/internal/training, desc: the page trains through the service }
        testkit:
          list-mode: lax
          files: ["$all", "!$test", "!${base-path}/test/**", "!${base-path}/internal/testkit/**"]
          deny:
            - { pkg: github.com/kinetrace/kinetrace/internal/testkit, desc: it is for tests alone }
        opencv:
          list-mode: lax
          files: [$all, "!${base-path}/vision/capture/**"]
          deny:
            - { pkg: gocv.io/x/gocv, desc: only vision/capture links OpenCV }
