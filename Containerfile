# No image has been built from this file.
#
#   docker build -f Containerfile -t gputime --build-arg CUDA=12.9 .
#   docker run --rm --gpus all gputime run

FROM condaforge/miniforge3 AS build
ARG CUDA=12.9
COPY . /source
RUN GPUTIME_CUDA=$CUDA /source/scripts/package -G TGZ \
    && mkdir /package \
    && tar -xf /source/build/packages/*.tar.gz -C /package --strip-components=1

# The container runtime brings the driver's libraries: CUDA's for "compute", NVML for "utility".
FROM debian:12-slim
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
# GKE only mounts the driver here, and tells neither the loader nor the shell.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
ENV PATH=/usr/local/nvidia/bin:$PATH
COPY --from=build /package /usr/local
RUN install -d -m 1777 /results
WORKDIR /results
USER 65534:65534
ENTRYPOINT ["gputime"]
CMD ["run"]
