<root BTCPP_format="4">
  <BehaviorTree ID="Navigate">
    <RecoveryNode name="DriveOrGetFree" number_of_retries="2">
      <PipelineSequence>
        <RateController hz="0.5">
          <ComputePathToPose goal="{goal}" path="{path}"/>
        </RateController>
        <FollowPath path="{path}"/>
      </PipelineSequence>
      <RoundRobin wrap_around="true">
        <ClearEntireCostmap/>
        <BackUp backup_dist="0.5" backup_speed="0.25"/>
      </RoundRobin>
    </RecoveryNode>
  </BehaviorTree>
</root>
