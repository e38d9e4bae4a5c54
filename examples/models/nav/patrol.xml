<!-- Means to replan once a second while it drives, but plans only once. `btspace lint` says why. -->
<root BTCPP_format="4">
  <BehaviorTree ID="Patrol">
    <RecoveryNode number_of_retries="3">
      <Sequence>
        <RateController hz="1">
          <ComputePathToPose goal="{goal}" path="{path}"/>
        </RateController>
        <FollowPath path="{path}"/>
      </Sequence>
      <BackUp/>
    </RecoveryNode>
  </BehaviorTree>
</root>
