# One Job for each video in a Redis list.
#
# - At most 10 Jobs are unfinished at a time.
# - A worker moves its item to a second list while it works, so the signal counts work in progress:
#   five items, three of them being worked on, make two more Jobs.
apiVersion: tideline.dev/v1alpha1
kind: JobScaler
metadata:
  name: transcode
spec:
  maxJobs: 10
  signals:
    - name: videos
      redis: { address: 'redis.default:6379', key: videos, inProgressKey: 'videos:working' }
  successfulJobsHistoryLimit: 5
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          containers:
            - name: worker
              image: redis:7
              command:
                - sh
                - -c
                - |
                  video=$(redis-cli -h redis lmove videos videos:working left right)
                  echo "transcoding $video"
                  redis-cli -h redis lrem videos:working 1 "$video"
